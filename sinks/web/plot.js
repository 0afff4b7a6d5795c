// The canvas of a chart, which uPlot draws. chart.js says what a chart is made of.

// The pixels beside the plot, for names and values; below it, for ticks; and above each lane, for marks.
const [NAMES, VALUES, TICKS, MARKS] = [78, 42, 26, 7];
const DASHES = [[], [7, 4], [2, 3], [10, 3, 2, 3]];
// Translucent greys suit both themes.
const [LANE, RULE] = ['#8a94a31f', '#8a94a355'];

const themed = name => getComputedStyle(document.documentElement).getPropertyValue(name);

// roundUp returns the least of 1, 2, 4, 6 and 10 times a power of ten that none of the values passes.
function roundUp(values, least) {
  const most = values.reduce((top, value) => value > top ? value : top, least);
  const unit = 10 ** Math.floor(Math.log10(most));
  return unit * [1, 2, 4, 6, 10].find(k => k * unit >= most);
}

const plotHeight = ({lane, series, height = 120}) => lane ? series.length * (lane + MARKS) : height;

// columnsOf gives uPlot its data. A value that holds for a span becomes two points, and a null parts spans that do not meet.
// A short run of spans is drawn a few pixels wide, or it would vanish.
function columnsOf({timeline, xs, ends, series, lane}, pixels) {
  const shortest = 3 * timeline.span / Math.max(pixels, 200);
  let runStart = xs[0];
  const points = xs.flatMap((x, i) => {
    if (!ends) return [[x, i]];
    const end = Math.max(ends[i], runStart + shortest);
    if (xs[i + 1] <= end + 1e-4) return [[x, i], [xs[i + 1], i]];
    runStart = xs[i + 1];
    return [[x, i], [end, i], [end, -1]];
  });
  const column = (values, top) => points.map(([, i]) => Number.isFinite(values[i]) ? Math.min(values[i], top) : null);
  const bounded = series.filter(s => s.low);
  return [
    points.map(([x]) => x),
    ...series.map(s => column(s.values, lane ? s.top ?? 1 : Infinity)),
    ...bounded.flatMap(s => [column(s.high, Infinity), column(s.low, Infinity)]),
  ];
}

// laneOptions gives each series a scale of its own, on which 0 to its top fills only its lane.
function laneOptions(current) {
  const {series, lane} = current();
  const range = i => () => {
    const perPixel = (current().series[i].top ?? 1) / lane;
    const base = (i + 1) * (lane + MARKS);
    return [(base - plotHeight(current())) * perPixel, base * perPixel];
  };
  return {
    scales: Object.fromEntries(series.map((_, i) => ['lane' + i, {range: range(i)}])),
    series: series.map((s, i) => ({scale: 'lane' + i, stroke: s.colour, width: 1, fill: s.colour, fillTo: 0})),
    axes: [],
  };
}

function lineOptions(current) {
  const {series} = current();
  const bounded = series.filter(s => s.low);
  const levels = () => current().levels;
  return {
    scales: {y: {range: () => [levels()[0], levels().at(-1)]}},
    series: [
      ...series.map((s, i) => ({stroke: s.colour, width: 2, dash: DASHES[i % DASHES.length].map(n => n * devicePixelRatio)})),
      ...bounded.flatMap(() => [{stroke: 'transparent'}, {stroke: 'transparent'}]),
    ],
    bands: bounded.map((s, i) => ({series: [1, 2].map(n => series.length + 2 * i + n), fill: s.colour + '30'})),
    axes: [{size: NAMES, splits: levels, values: () => levels().map(level => current().show(level)), grid: {stroke: RULE, width: 1}}],
  };
}

// eachLane calls draw with each series that has a lane, and the y of the top of the strip for its marks.
function eachLane(plot, {lane, series}, draw) {
  if (lane) series.forEach((s, i) => draw(s, plot.bbox.top + i * (lane + MARKS) * uPlot.pxRatio));
}

// fillSpan fills the part of a span of x that is in view, and at least a sliver.
function fillSpan(plot, {start, end}, y, height) {
  const {min, max} = plot.scales.x;
  if (end < min || start > max) return;
  const [left, right] = [start, end].map(x => plot.valToPos(clamp(x, min, max), 'x', true));
  plot.ctx.fillRect(left, y, Math.max(right - left, 2), height);
}

function drawBackground(plot, chart) {
  const {ctx, bbox} = plot;
  ctx.save();
  ctx.fillStyle = LANE;
  eachLane(plot, chart, (_, y) => ctx.fillRect(bbox.left, y + MARKS * uPlot.pxRatio, bbox.width, chart.lane * uPlot.pxRatio));
  for (const span of chart.spans ?? []) {
    ctx.fillStyle = (span.colour ?? colour(0)) + '30';
    fillSpan(plot, span, bbox.top, bbox.height);
  }
  ctx.fillStyle = themed('--ink');
  eachLane(plot, chart, (s, y) => s.marks?.forEach(mark => fillSpan(plot, mark, y + 4 * uPlot.pxRatio, 3 * uPlot.pxRatio)));
  ctx.restore();
}

// newPlot makes the canvas in an element. current() gives the chart as it is now.
function newPlot(element, current) {
  const {timeline, lane} = current();
  const own = lane ? laneOptions(current) : lineOptions(current);
  const time = {
    size: TICKS, space: timeline.ticks ? 1 : 56, gap: 2, grid: {show: false},
    values: (_plot, ticks, _axis, _space, step) => ticks.map(x => timeline.tick(x, step)),
    ...timeline.ticks ? {splits: () => timeline.ticks} : timeline.timeZone ? {} : {incrs: SECONDS},
  };
  const style = {font: '12px system-ui, sans-serif', stroke: () => themed('--soft'), ticks: {stroke: RULE, width: 1, size: 4}};

  // at returns the x under the pointer. The next value starts there already if its x has the same name.
  function at(plot, event) {
    const {xs} = current();
    const x = plot.posToVal(event.clientX - plot.over.getBoundingClientRect().left, 'x');
    const next = xs[lastAtOrBefore(xs, x) + 1];
    return next - x < 0.01 && timeline.name(next) === timeline.name(x) ? next : x;
  }

  function zoomToSelection(plot) {
    const {left, width} = plot.select;
    plot.setSelect({width: 0}, false);
    if (width > 0) timeline.show(plot.posToVal(left, 'x'), plot.posToVal(left + width, 'x'));
  }

  const plot = new uPlot({
    width: element.clientWidth, height: 100, padding: [lane ? 0 : 8, VALUES, 0, lane ? NAMES : 0], legend: {show: false},
    tzDate: x => uPlot.tzDate(new Date(1000 * x), timeline.timeZone),
    scales: {x: {time: Boolean(timeline.timeZone), range: () => [timeline.from, timeline.to]}, ...own.scales},
    series: [{}, ...own.series.map(s => ({points: {show: false}, ...s}))],
    bands: own.bands,
    axes: [time, ...own.axes].map(axis => ({...style, ...axis})),
    cursor: {x: false, y: false, points: {show: false}, drag: {x: timeline.zoomable, setScale: false, dist: 6}},
    hooks: {drawClear: [plot => drawBackground(plot, current())], setSelect: [zoomToSelection]},
  }, [], element);

  plot.over.addEventListener('mousemove', event => timeline.set({reading: at(plot, event)}));
  plot.over.addEventListener('mouseleave', () => timeline.set({reading: null}));
  plot.over.addEventListener('click', event => timeline.onPick?.(at(plot, event))); // uPlot stops the click that ends a drag.
  plot.over.addEventListener('dblclick', () => timeline.show());
  return plot;
}

// usePlot keeps a canvas in step with a chart, and returns the ref for its element.
function usePlot(chart) {
  const {timeline, xs, series, spans, levels, lane} = chart;
  const element = useRef();
  const state = useRef({}).current;
  const shape = JSON.stringify([lane, series.map(s => [s.colour, Boolean(s.low)])]);
  state.chart = chart;

  const draw = () => state.plot.batch(() => { // A batch is drawn at once, as printing needs.
    state.plot.setSize({width: Math.max(element.current.clientWidth, 200), height: plotHeight(state.chart) + TICKS});
    state.plot.setScale('x', {min: timeline.from, max: timeline.to});
  });

  useLayoutEffect(() => {
    const theme = matchMedia('(prefers-color-scheme: dark)');
    const resizing = new ResizeObserver(() => element.current.clientWidth !== state.plot.width && draw());
    state.plot = newPlot(element.current, () => state.chart);
    resizing.observe(element.current);
    theme.addEventListener('change', draw);
    return () => {
      theme.removeEventListener('change', draw);
      resizing.disconnect();
      state.plot.destroy();
    };
  }, [timeline, shape]);
  useLayoutEffect(() => void state.plot.setData(columnsOf(chart, element.current.clientWidth), false),
    [timeline, shape, xs, series, timeline.span.toPrecision(2)]);
  useLayoutEffect(() => void draw(), [timeline, shape, xs, series, spans, String(levels), timeline.from, timeline.to, isPrinting()]);
  return element;
}
