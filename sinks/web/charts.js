// Charts in SVG. A series has a name, a colour, xs, and values that are NaN where none is known.

const WIDTH = 1030, MARGIN = 104;
const tip = document.body.appendChild(h('div', {class: 'tip', hidden: ''}));

// An Axis is a range of x that several charts share, and that a drag on any of them zooms.
class Axis {
  constructor(from, to, {label = clock, zoomable = true, width = WIDTH, ticks} = {}) {
    Object.assign(this, {whole: [from, to > from ? to : from + 1], label, zoomable, width, fixedTicks: ticks, charts: []});
    this.zoom();
  }

  zoom(range = this.whole) {
    [this.from, this.to] = range;
    this.charts.forEach(draw => draw());
  }

  x(value) { return MARGIN + (this.width - MARGIN - 8) * (value - this.from) / (this.to - this.from); }

  at(event, element) {
    const box = element.getBoundingClientRect(), x = (event.clientX - box.left) * this.width / box.width;
    return this.from + (this.to - this.from) * Math.min(Math.max((x - MARGIN) / (this.width - MARGIN - 8), 0), 1);
  }

  ticks() {
    if (this.fixedTicks) return this.fixedTicks.map(value => [value, this.label(value)]);
    const least = (this.to - this.from) * 110 / this.width;
    const step = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600].find(s => s >= least) ?? 86400 * Math.ceil(least / 86400);
    const first = Math.ceil(this.from / step);
    return Array.from({length: Math.floor(this.to / step) - first + 1}, (_, i) => [(first + i) * step, this.label((first + i) * step, step < 1 ? 1 : 0)]);
  }
}

// chart draws plot() and names() above the axis, and follows the pointer.
function chart(axis, height, title, series, plot, names) {
  const element = svg('svg', {viewBox: `0 0 ${axis.width} ${height + 22}`, role: 'img', 'aria-label': title, class: axis.zoomable ? 'zoomable' : ''});
  const cursor = svg('line', {class: 'cursor', y2: height, visibility: 'hidden'}), brush = svg('rect', {class: 'brush', height});
  const draw = () => element.replaceChildren(
    svg('svg', {x: MARGIN, width: axis.width - MARGIN - 4, height, viewBox: `${MARGIN} 0 ${axis.width - MARGIN - 4} ${height}`}, plot()),
    ...names(), cursor, brush,
    ...axis.ticks().flatMap(([value, text]) => [
      svg('line', {class: 'rule', x1: axis.x(value), x2: axis.x(value), y1: height, y2: height + 5}),
      svg('text', {x: axis.x(value), y: height + 17, 'text-anchor': axis.x(value) > axis.width - 30 ? 'end' : 'middle'}, text)]));
  axis.charts.push(draw);
  draw();

  let start = null;
  const span = event => [start, axis.at(event, element)].sort((a, b) => a - b);
  return fill(element, {
    onpointerdown(event) {
      if (!axis.zoomable) return;
      start = axis.at(event, element);
      element.setPointerCapture(event.pointerId);
    },
    onpointermove(event) {
      const at = axis.at(event, element), nearest = s => s.xs.reduce((best, x, i) => Math.abs(x - at) < Math.abs(s.xs[best] - at) ? i : best, 0);
      fill(cursor, {x1: axis.x(at), x2: axis.x(at), visibility: 'visible'}, []);
      tip.textContent = [axis.label(axis.fixedTicks ? series[0].xs[nearest(series[0])] : at, 1),
        ...series.map(s => `${s.name}  ${(s.show ?? (v => fixed(v, 1)))(s.values[nearest(s)])}`)].join('\n');
      tip.hidden = false;
      tip.style.left = Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20) + 'px';
      tip.style.top = Math.min(event.clientY + 14, innerHeight - tip.offsetHeight) + 'px';
      if (start !== null) fill(brush, {x: axis.x(span(event)[0]), width: axis.x(span(event)[1]) - axis.x(span(event)[0])}, []);
    },
    onpointerup(event) {
      const range = start === null ? [0, 0] : span(event);
      start = null;
      brush.setAttribute('width', 0);
      if (axis.x(range[1]) - axis.x(range[0]) > 6 && range[1] - range[0] > 0.1) axis.zoom(range);
    },
    onpointerleave() {
      tip.hidden = true;
      cursor.setAttribute('visibility', 'hidden');
    },
    ondblclick: () => axis.zoom(),
  }, []);
}

// runs returns a series' unbroken stretches in view, as points. Each value holds for series.step, if that is set.
function runs(axis, series, y) {
  const all = [[]], reach = series.step / 2 || 0, point = (x, v) => [axis.x(x).toFixed(1), y(v).toFixed(1)];
  series.xs.forEach((x, i) => {
    const v = series.values[i];
    if (!Number.isFinite(v)) return all.at(-1).length && all.push([]);
    if (series.xs[i + 1] < axis.from || series.xs[i - 1] > axis.to) return;
    if (reach && !all.at(-1).length) all.at(-1).push(point(x - reach, v));
    all.at(-1).push(point(x, v));
    if (reach && !Number.isFinite(series.values[i + 1])) all.at(-1).push(point(x + reach, v));
  });
  return all.filter(run => run.length);
}

// lanes gives each series a named strip of its own, from 0 to its top. Its marks are spans to draw above it.
function lanes(axis, title, series, laneHeight = 26) {
  const marked = series.some(s => s.marks) ? 6 : 0, pitch = laneHeight + marked + 3, base = i => (i + 1) * pitch - 3;
  const plot = () => series.flatMap((s, i) => [
    svg('rect', {class: 'lane', x: MARGIN, width: axis.width - MARGIN - 8, y: base(i) - laneHeight, height: laneHeight}),
    svg('path', {fill: s.colour, d: runs(axis, s, v => base(i) - laneHeight * Math.min(v / s.top, 1))
      .map(run => `M${run[0][0]},${base(i)}L${run.join('L')}V${base(i)}Z`).join('')}),
    svg('path', {fill: 'var(--ink)', d: (s.marks ?? []).filter(m => m.end >= axis.from && m.start <= axis.to).map(m => m.micro
      ? `M${axis.x((m.start + m.end) / 2)},${i * pitch + 6}l-4,-6h8Z`
      : `M${axis.x(m.start)},${i * pitch + 2}h${Math.max(axis.x(m.end) - axis.x(m.start), 1)}v3H${axis.x(m.start)}Z`).join('')})]);
  const names = () => series.map((s, i) => svg('text', {class: 'name', x: MARGIN - 8, y: base(i) - laneHeight / 2 + 4, 'text-anchor': 'end'}, s.name));
  return chart(axis, series.length * pitch, title, series, plot, names);
}

const OLD_DASHES = ['', '7 4', '2 3', '10 3 2 3'];

// lines draws series over one scale, each with its own dashes.
function lines(axis, title, series, levels, show, height = 120) {
  const columns = Math.max(Math.floor((axis.width - MARGIN) / 130), 1), top = 10 + 16 * Math.ceil(series.length / columns), bottom = top + height;
  const y = v => bottom - height * (v - levels[0]) / (levels.at(-1) - levels[0]);
  const pen = (s, i) => ({fill: 'none', stroke: s.colour, 'stroke-width': 1.8, 'stroke-dasharray': OLD_DASHES[i % OLD_DASHES.length], 'stroke-linejoin': 'round'});
  const plot = () => [
    levels.map(level => svg('line', {class: 'rule', x1: MARGIN, x2: axis.width - 8, y1: y(level), y2: y(level)})),
    series.map((s, i) => svg('path', {...pen(s, i), d: runs(axis, s, y).map(run => 'M' + run.join('L')).join('')}))];
  const names = () => [
    ...levels.map(level => svg('text', {x: MARGIN - 8, y: y(level) + 4, 'text-anchor': 'end'}, show(level))),
    ...series.flatMap((s, i) => {
      const x = MARGIN + 130 * (i % columns), line = 8 + 16 * Math.floor(i / columns);
      return [svg('path', {...pen(s, i), d: `M${x},${line}h24`}), svg('text', {class: 'name', x: x + 30, y: line + 4}, s.name)];
    })];
  return chart(axis, bottom + 2, title, series.map(s => ({show, ...s})), plot, names);
}
