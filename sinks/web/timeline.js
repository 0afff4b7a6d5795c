// A Timeline is the x axis that several charts share: the range in view, the moment being read, and the playhead.

// SECONDS are the steps between ticks.
const SECONDS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800,
  ...[1, 2, 3, 6, 12, 24, 48, 120, 240, 720, 2400, 9600].map(hours => 3600 * hours)];

class Timeline {
  // reading is the x whose values the charts show, and playhead that of a recording. Either may be null.
  reading = null;
  playhead = null;
  #listeners = new Set();

  // x is in seconds: Unix time if there is a timeZone, else elapsed time. label(x) names an x otherwise, and ticks
  // fixes the xs that are named. onPick(x) hears a click, or Enter.
  constructor(from, to, {timeZone, label, ticks, onPick, zoomable = true} = {}) {
    Object.assign(this, {timeZone, label, ticks, onPick, zoomable});
    this.setWhole(from, to);
  }

  // listen calls the listener after each change, until the function that it returns is called.
  listen(listener) {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  set(changes) {
    Object.assign(this, changes);
    this.#listeners.forEach(listener => listener());
  }

  get span() { return this.to - this.from; }

  get zoomed() { return this.span < this.whole?.[1] - this.whole?.[0]; }

  // setWhole changes the range that there is, as on a live page. A zoomed view stays where it is.
  setWhole(from, to) {
    const view = this.zoomed ? [this.from, this.to] : [];
    this.whole = [from, to > from ? to : from + 1];
    this.show(...view);
  }

  // show brings a range into view, or the whole.
  show(from = -Infinity, to = Infinity) {
    const [first, last] = this.whole;
    const span = Math.max(to - from, 0.1);
    if (span >= last - first) return this.set({from: first, to: last});
    const start = clamp(from, first, last - span);
    this.set({from: start, to: start + span});
  }

  // zoom multiplies the span in view, about the moment being read.
  zoom(factor) {
    if (!this.zoomable) return;
    const centre = [this.reading, this.playhead].find(x => this.shows(x)) ?? this.from + this.span / 2;
    this.show(centre - factor * (centre - this.from), centre + factor * (this.to - centre));
  }

  pan(spans) { this.show(this.from + spans * this.span, this.to + spans * this.span); }

  shows(x) { return x !== null && x >= this.from && x <= this.to; }

  // reveal pans to x, if x is out of view.
  reveal(x) {
    if (!this.shows(x)) this.show(x - this.span / 2, x + this.span / 2);
  }

  name(x) {
    if (this.label) return this.label(x);
    return this.timeZone ? dateTime(x, this.timeZone) : clock(x, this.span < 600 ? 2 : 0);
  }

  // tick names x on an axis whose ticks are step apart.
  tick(x, step) {
    if (this.label) return this.label(x);
    if (!this.timeZone) return clock(x, step < 0.1 ? 2 : step < 1 ? 1 : 0);
    const [date, time] = dateTime(x, this.timeZone).split(' ');
    if (time === '00:00:00' || step >= 86400) return date.slice(5);
    return step < 60 ? time : time.slice(0, 5);
  }
}

// useTimeline draws a component again whenever the timeline changes.
function useTimeline(timeline) {
  const [, redraw] = useReducer(n => n + 1, 0);
  useLayoutEffect(() => timeline.listen(redraw), [timeline]);
}

// Zoom does with buttons what a drag and the keys do, for a touch screen.
function Zoom({timeline}) {
  useTimeline(timeline);
  const button = (name, sign, act, enabled = timeline.zoomed) => html`
    <button aria-label=${name} title=${name} aria-disabled=${!enabled} onClick=${act}>${sign}</button>`;
  return html`
    <div class="buttons screen">
      ${button('Zoom in', '+', () => timeline.zoom(0.5), true)}
      ${button('Zoom out', '−', () => timeline.zoom(2))}
      ${button('Earlier', '←', () => timeline.pan(-0.5))}
      ${button('Later', '→', () => timeline.pan(0.5))}
      ${button('Show all', 'Show all', () => timeline.show())}
    </div>`;
}
