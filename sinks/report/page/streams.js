// Each stream, and the people in it. Their charts are drawn when they are opened.

// A folder with no tracks table does not say whose its tracks are.
const [ONE, MANY] = data.byPerson || !data.all.people ? ['Person', 'People'] : ['Track', 'Tracks'];
const WITHHELD = 'withheld: too few people';

const when = (stream, at, digits = 0) => stream.camera ? dateTime(at, TIME_ZONE) : clock(at, digits);

const episodesOf = stream => stream.episodes.map(([person, label, start, apex, end, peak, micro]) =>
  ({person: String(person), label, start, apex, end, peak, micro}));

// Fold draws its children only while it is open. On paper every fold is open.
function Fold({id, summary, open: openAtFirst, children}) {
  const [chosen, setChosen] = useState(openAtFirst);
  const open = chosen || isPrinting();
  const toggled = ({target}) => target.open !== open && setChosen(target.open);
  return html`<details id=${id} open=${open} onToggle=${toggled}><summary>${summary}</summary>${open && children}</details>`;
}

// BinChart is a chart of an unpacked series, which says so where a value is a mean.
function BinChart({bins: {xs, ends, frames, values}, unit = 'frame', ...chart}) {
  const span = i => `${chart.timeline.name(xs[i])} to ${chart.timeline.name(ends[i])}`;

  function note(i) {
    if (Number.isNaN(values[PROBABILITIES[0]][i])) return 'the face is not usable';
    return (frames[i] > 1 || unit !== 'frame') && `mean of ${plural(frames[i], unit)}, ${span(i)}`;
  }

  return html`<${Chart} xs=${xs} ends=${ends} note=${note} ...${chart} />`;
}

function PersonCharts({person, episodes, timeline, spans}) {
  const bins = seriesOfPerson(person);
  const {expressions, units, angles, reach} = useMemo(() => {
    const marks = label => episodes.filter(e => e.person === person.id && e.label === label);
    const angles = ['yaw', 'pitch', 'roll'].map((name, i) => ({name, colour: colour(3 + i), values: bins.values[name]}));
    return {
      expressions: expressionLanes(i => bins.values[PROBABILITIES[i]]).map((lane, i) => ({...lane, marks: marks(i)})),
      units: data.units
        .map(([name, title]) => ({name: name.toUpperCase(), title, colour: colour(3), top: 5, values: bins.values[name]}))
        .filter(unit => unit.values.some(Number.isFinite)),
      angles,
      reach: roundUp(angles.flatMap(angle => angle.values).map(Math.abs), 20),
    };
  }, [person]);
  const shared = {bins, timeline, spans};
  const brief = person.end - person.start < (timeline.whole[1] - timeline.whole[0]) / 4;
  return html`
    ${brief && html`<button class="screen" onClick=${() => timeline.show(person.start, person.end)}>Zoom to their time in view</button>`}
    <${BinChart} ...${shared} title="Expressions" series=${expressions} lane=${20} />
    ${units.length > 0 && html`
      <${BinChart} ...${shared} title="Action units, 0 to 5" series=${units} lane=${11} show=${v => fixed(v, 1)} />`}
    <${BinChart} ...${shared} title="Head pose" series=${angles} levels=${[-reach, 0, reach]} height=${90}
      show=${v => fixed(v, 0, '°')} />`;
}

function PersonSummary({stream, person}) {
  const facts = [
    `${when(stream, person.start)} to ${when(stream, person.end)}`,
    `${percent(person.usable / (person.end - person.start))} usable`,
    plural(person.episodes, 'episode'),
    person.static && 'static, like a picture',
  ];
  return html`
    <${Portrait} of=${person} />
    <div>
      <b>${ONE} ${person.id}</b>${' '}<span class="soft">${facts.filter(Boolean).join(' · ')}</span>
      <${Shares} labels=${data.labels} amounts=${person.shares} />
    </div>`;
}

// jumpTo brings a span into view, and a moment of it to the playhead. The recording plays if that is the span's start.
function jumpTo(timeline, {start, end}, moment) {
  const margin = Math.max(end - start, 2);
  if (timeline.zoomed || timeline.span > 20 * margin) timeline.show(start - margin, end + margin);
  timeline.set({playhead: moment});
  timeline.onPick?.(moment, moment === start);
}

function Episodes({stream, episodes, timeline}) {
  const jump = e => html`
    <button title="Go to its peak" onClick=${() => jumpTo(timeline, e, e.apex)}>${when(stream, e.start, 2)}</button>`;
  const columns = [
    {head: 'Start', key: e => e.start, cell: jump},
    {head: 'Expression', left: true, key: e => data.labels[e.label], cell: e => html`<${Expression} label=${e.label} />${e.micro ? ' (micro)' : ''}`},
    measure('Peak', e => e.peak, percent),
    measure('Length', e => e.end - e.start, seconds => fixed(seconds, 1, ' s')),
    measure(ONE, e => e.person, String),
  ];
  const unlisted = stream.episodeCount - episodes.length;
  return stream.episodeCount > 0 && html`
    <div class="episodes">
      <h3>Episodes, marked ▬ above their curves</h3>
      <${Table} title="Episodes" columns=${columns} rows=${episodes} most=${20} />
      ${unlisted > 0 && html`<p class="soft">${plural(unlisted, 'shorter episode')} not listed.</p>`}
    </div>`;
}

function StreamDetail({stream}) {
  const timeline = useMemo(() => new Timeline(stream.start, stream.end, {timeZone: stream.camera && TIME_ZONE}), []);
  const episodes = useMemo(() => episodesOf(stream), []);
  const spans = useMemo(() => stimuliOf(stream), []);
  const bins = seriesOfStream(stream);
  const together = useMemo(() => expressionLanes(i => bins.values[PROBABILITIES[i]]), []);
  const main = stream.people.reduce((a, b) => b.usable > a.usable ? b : a, stream.people[0]);
  const unshown = stream.peopleCount - stream.people.length;
  const playable = Boolean(stream.recording.path);
  return html`
    <div class="stage ${playable ? 'with-player' : ''}">
      <div class="side">
        ${playable && html`<${Player} stream=${stream} timeline=${timeline} />`}
        <${Zoom} timeline=${timeline} />
        <p class="soft screen hint">Drag across a chart to zoom in. ${playable && 'Click a moment to play from there.'}</p>
      </div>
      <div>
        <${Stimuli} spans=${spans} timeline=${timeline} />
        ${stream.withheld && html`<p class="soft">Single faces are withheld, and so is each window with too few people.</p>`}
        ${bins.xs.length > 0 && html`
          <${BinChart} title=${stream.withheld ? 'Means of each window' : 'All faces together'} bins=${bins} series=${together}
            unit=${stream.withheld ? 'window' : 'frame'} timeline=${timeline} spans=${spans} lane=${14} />`}
        ${!stream.withheld && !stream.peopleCount && html`<p class="soft">No face was found.</p>`}
        <div class="people">
          ${stream.people.map(person => html`
            <${Fold} open=${person === main} summary=${html`<${PersonSummary} stream=${stream} person=${person} />`}>
              <${PersonCharts} person=${person} episodes=${episodes} timeline=${timeline} spans=${spans} />
            <//>`)}
        </div>
        ${unshown > 0 && html`<p class="soft">${count(unshown)} more, seen for less time, not shown.</p>`}
        <${Episodes} stream=${stream} episodes=${episodes} timeline=${timeline} />
      </div>
    </div>`;
}

function Streams() {
  function open(stream) {
    const fold = document.getElementById('stream-' + data.streams.indexOf(stream));
    fold.open = true;
    fold.scrollIntoView();
    fold.firstElementChild.focus();
  }

  const ofFaces = key => stream => stream.withheld ? null : key(stream);
  const columns = [
    {head: 'Stream', key: s => s.name, cell: s => html`<button onClick=${() => open(s)}><${WithPaths} text=${s.name} /></button>`},
    {head: 'Share of each expression', left: true, cell: s => html`
      <${Shares} labels=${data.labels} amounts=${s.shares} none=${s.withheld ? WITHHELD : undefined} />`},
    measure('Length', s => s.seconds, clock),
    measure('Frames', s => s.frames),
    measure('Usable', ofFaces(s => s.usable / s.frames), percent),
    measure(MANY, ofFaces(s => s.peopleCount)),
    measure('Episodes', ofFaces(s => s.episodeCount)),
  ];
  const unshown = data.all.streams - data.streams.length;
  const summary = stream => html`
    <h2><${WithPaths} text=${stream.name} /></h2>
    ${stream.camera && html`<span class="soft">from ${when(stream, stream.start)}</span>`}`;
  return data.streams.length > 0 && html`
    <section>
      <${Table} title="Streams" columns=${columns} rows=${data.streams} most=${50} />
      <${Legend} labels=${data.labels} />
      ${unshown > 0 && html`<p class="soft">${plural(unshown, 'shorter stream')} not shown.</p>`}
    </section>
    ${data.streams.map((stream, i) => html`
      <section class="stream">
        <${Fold} id=${'stream-' + i} open=${i < 3} summary=${summary(stream)}><${StreamDetail} stream=${stream} /><//>
      </section>`)}`;
}
