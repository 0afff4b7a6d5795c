// A study's stimuli, and the group's curves for each.

const STIMULI = [...new Set(data.streams.flatMap(stream => stream.stimuli.map(stimulus => stimulus.name)))];

const stimuliOf = stream => stream.stimuli.map(stimulus => ({...stimulus, colour: colour(1 + STIMULI.indexOf(stimulus.name) % 7)}));

// Stimuli names the stimuli in view, above the charts that they shade. A click plays one.
function Stimuli({spans, timeline}) {
  useTimeline(timeline);
  const share = x => 100 * clamp((x - timeline.from) / timeline.span, 0, 1);
  const style = ({start, end, colour}) => ({left: `${share(start)}%`, right: `${100 - share(end)}%`, background: colour + '60'});
  const button = span => html`
    <button style=${style(span)} title=${`${span.name}, ${timeline.name(span.start)} to ${timeline.name(span.end)}`}
      onClick=${() => jumpTo(timeline, span, span.start)}>${span.name}</button>`;
  return spans.length > 0 && html`
    <div class="stimuli" role="group" aria-label="Stimuli" style=${{margin: `0 ${VALUES}px 0 ${NAMES}px`}}>
      ${spans.filter(span => span.end > timeline.from && span.start < timeline.to).map(button)}
    </div>`;
}
