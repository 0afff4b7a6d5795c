// Chart draws series over a Timeline, and shows their values at the pointer, or where the keys have gone.
//
//   title, timeline
//   xs, ends   the sorted x of each value. With ends, a value holds from its x to its end, and there is none between.
//   series     each has a name, a colour and values, which are NaN or null where unknown
//   lane       the height of a strip for each series, from 0 to the series' top (1). Its marks are spans drawn above it.
//   levels     without lane, the ticks of the one scale of all series, as lines. A series' low and high make a band.
//   height     that of the lines' plot
//   show       writes a value, unless its series has a show of its own
//   note(i)    says more of the values with this index, such as that they are means
//   spans      stretches to shade, each with a start, an end and perhaps a colour
function Chart(props) {
  const chart = {show: percent, ...props};
  const {title, timeline, series, lane, show, note} = chart;
  useTimeline(timeline);
  const element = usePlot(chart);

  const moment = timeline.reading ?? timeline.playhead;
  const index = moment === null ? -1 : indexAt(chart, moment);
  const value = s => moment === null ? '' : (s.show ?? show)(s.values[index] ?? NaN);
  const when = moment === null ? '' : timeline.name(chart.ends || index < 0 ? moment : chart.xs[index]);
  const caption = [when, index >= 0 && note?.(index)].filter(Boolean).join(' · ');
  const spoken = moment === null ? KEYS : [caption, ...series.map(s => `${s.name} ${value(s)}`)].join(', ');

  const rule = (kind, x) => timeline.shows(x) && html`
    <i class=${kind} style=${{left: `${100 * (x - timeline.from) / timeline.span}%`}} />`;
  const laneName = s => html`
    <div style=${{height: `${lane + MARKS}px`}}><span title=${s.title ?? s.name}>${s.name}</span><b>${value(s)}</b></div>`;
  const lineName = (s, i) => html`
    <span>
      <svg width="24" height="8"><path d="M0,4h24" stroke=${s.colour} stroke-dasharray=${DASHES[i % DASHES.length].join(' ')} /></svg>
      ${s.name} <b>${value(s)}</b>
    </span>`;

  return html`
    <figure class="chart" style=${`--names: ${NAMES}px; --values: ${VALUES}px; --ticks: ${TICKS}px`}>
      <figcaption><h3>${title}</h3><span>${caption}</span></figcaption>
      ${!lane && html`<div class="lines">${series.map(lineName)}</div>`}
      <div class="plot" tabindex="0" role="slider" aria-label=${title} aria-valuetext=${spoken}
        aria-valuemin=${timeline.from} aria-valuemax=${timeline.to} aria-valuenow=${moment ?? timeline.from}
        onKeyDown=${event => press(chart, event)} onBlur=${() => timeline.set({reading: null})}>
        <div ref=${element} />
        ${lane && html`<div class="lanes">${series.map(laneName)}</div>`}
        <div class="rules">${rule('reading', timeline.reading)}${rule('playhead', timeline.playhead)}</div>
        <p class="keys">${KEYS}</p>
      </div>
    </figure>`;
}

const KEYS = 'Arrows read, with Shift faster; + and − zoom; 0 shows all';

// lastAtOrBefore returns the index of the last of the sorted xs that is not past x, or −1.
function lastAtOrBefore(xs, x) {
  let [low, high] = [0, xs.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (xs[middle] <= x) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

// indexAt returns the index of the values that hold at x, or −1. Of points with no ends, the nearest holds.
function indexAt({xs, ends}, x) {
  const i = lastAtOrBefore(xs, x);
  if (ends) return x < ends[i] ? i : -1;
  return xs.length && (i < 0 || xs[i + 1] - x < x - xs[i]) ? i + 1 : i;
}

// press acts on a key.
function press({timeline, xs}, event) {
  const moment = timeline.reading ?? timeline.playhead;
  const start = moment ?? timeline.from;

  function read(x) {
    timeline.set({reading: clamp(x ?? start, ...timeline.whole)});
    timeline.reveal(timeline.reading);
  }

  function step(direction) {
    if (event.shiftKey) return read(start + direction * timeline.span / 10);
    if (moment === null) return read(xs.find(x => x >= start));
    read(direction > 0 ? xs[lastAtOrBefore(xs, start) + 1] : xs.findLast(x => x < start));
  }

  const action = {
    'ArrowRight': () => step(1),
    'ArrowLeft': () => step(-1),
    'Home': () => read(xs[0]),
    'End': () => read(xs.at(-1)),
    '+': () => timeline.zoom(0.5),
    '=': () => timeline.zoom(0.5),
    '-': () => timeline.zoom(2),
    '0': () => timeline.show(),
    'Enter': () => timeline.onPick?.(start),
  }[event.key];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
}
