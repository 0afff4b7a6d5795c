// A study's stimuli, and the group's curves for each.

const STIMULI = [...new Set(data.streams.flatMap(stream => stream.stimuli.map(stimulus => stimulus.name)))];
const CURVES = (data.curves ?? []).filter(curve => curve.starts.length);

// Grey is left for baselines.
const stimulusColour = name => colour(1 + Math.max(STIMULI.indexOf(name), 0) % (PALETTE.length - 1));
const stimuliOf = stream => stream.stimuli.map(stimulus => ({...stimulus, colour: stimulusColour(stimulus.name)}));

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

// levelsOf returns the ticks of a measure's scale, which is the same for all curves.
function levelsOf(name) {
  if (name.startsWith('p_')) return [0, 0.5, 1];
  const bounds = CURVES.flatMap(curve => curve.measures[name].flatMap(([, ...values]) => values));
  const means = CURVES.flatMap(curve => curve.measures[name].map(([, mean]) => mean));
  const top = roundUp(bounds.map(Math.abs), 1);
  return means.some(mean => mean < 0) ? [-top, 0, top] : [0, top / 2, top];
}

// Curve draws a group's mean in each bin, within its interval. The baseline is shaded.
function Curve({curve: {name, starts, bin, measures}, measure, levels}) {
  const timeline = useMemo(() => new Timeline(starts[0], starts.at(-1) + bin), []);
  const estimates = measures[measure];
  const show = measure.startsWith('p_') ? percent : value => fixed(value, 2);
  const chart = useMemo(() => {
    const [, values, low, high] = [0, 1, 2, 3].map(i => estimates.map(estimate => estimate[i]));
    return {
      series: [{name: 'mean', colour: stimulusColour(name), values, low, high}],
      xs: starts,
      ends: starts.map(start => start + bin),
      spans: [{start: starts[0], end: 0}],
    };
  }, [measure]);

  function note(i) {
    const [n, , low, high] = estimates[i];
    return plural(n, 'participant') + (low === null ? '' : `, ${show(low)} to ${show(high)}`);
  }

  return html`<${Chart} ...${chart} title=${name} timeline=${timeline} levels=${levels} show=${show} note=${note} />`;
}

function Curves() {
  const names = Object.keys(CURVES[0].measures);
  const amount = name => sum(CURVES.flatMap(curve => curve.measures[name].map(([, mean]) => mean)));
  const commonest = () => PROBABILITIES.filter(name => name !== 'p_neutral').sort((a, b) => amount(b) - amount(a))[0];
  const [measure, choose] = useState(() => commonest() ?? names[0]);
  const levels = levelsOf(measure);
  return html`
    <section>
      <h2>
        The group’s${' '}
        <select aria-label="Measure" value=${measure} onChange=${event => choose(event.target.value)}>
          ${[...new Set([...PROBABILITIES, ...names])].map(name => html`<option value=${name}>${name.replace(/^p_/, '')}</option>`)}
        </select>
      </h2>
      <p class="soft">Means over participants with their 95% intervals, by time from the onset. The baseline is shaded.</p>
      <div class="columns">${CURVES.map(curve => html`<${Curve} curve=${curve} measure=${measure} levels=${levels} />`)}</div>
    </section>`;
}
