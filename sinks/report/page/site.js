// Visits, dwell, attention and mood, by camera and zone, in clock time.

const TIME_ZONE = data.timeZone ?? Intl.DateTimeFormat().resolvedOptions().timeZone;

const placeName = ({camera, zone}) => zone ? `${camera}: ${zone}` : camera;

// figureColumns shows the figure that figureOf finds in a row.
function figureColumns(figureOf) {
  const column = (head, key, show) => measure(head, row => figureOf(row)[key], show);
  const none = figure => figure.covered ? 'no usable face' : 'no data';
  return [
    column('Visits', 'visits'),
    column('Mean dwell', 'dwell', clock),
    column('Median dwell', 'medianDwell', clock),
    column('Attention', 'attention', percent),
    column('Valence', 'valence', valence => fixed(valence, 2)),
    column('Watched', 'covered', clock),
    {head: 'Mood', left: true, cell: row => html`
      <${Shares} labels=${data.labels} amounts=${figureOf(row).means} none=${none(figureOf(row))} />`},
  ];
}

function Place({place}) {
  const {periods} = place;
  const {shared, visits, mood} = useMemo(() => {
    const lane = (name, i, key, show, least) => {
      const values = periods.map(period => period[key]);
      return {name, colour: colour(i), values, show, top: roundUp(values, least)};
    };
    const timeline = new Timeline(periods[0].start, periods.at(-1).end, {timeZone: TIME_ZONE});
    const note = i => `${timeline.name(periods[i].start)} to ${timeline.name(periods[i].end).slice(-8)}`;
    return {
      shared: {timeline, note, xs: periods.map(period => period.start), ends: periods.map(period => period.end)},
      visits: [
        lane('visits', 3, 'visits', n => fixed(n, 0), 1),
        lane('dwell', 5, 'dwell', seconds => Number.isFinite(seconds) ? clock(seconds) : NONE, 1),
        lane('attention', 6, 'attention', percent, 1),
      ],
      mood: expressionLanes(i => periods.map(period => period.means[i])),
    };
  }, [place]);
  const from = measure('From', period => period.start, start => dateTime(start, TIME_ZONE).slice(0, -3));
  return html`
    <h2 class="place">${placeName(place)}</h2>
    <${Zoom} timeline=${shared.timeline} />
    <div class="columns">
      <${Chart} ...${shared} title="Visits, their mean dwell and their attention" series=${visits} lane=${49} />
      <${Chart} ...${shared} title="Mood" series=${mood} lane=${14} />
    </div>
    <${Table} title="Periods" columns=${[from, ...figureColumns(period => period)]} rows=${periods} most=${25} />`;
}

function Site() {
  const [chosen, choose] = useState(data.places[0]);
  const name = place => html`
    <button aria-pressed=${place === chosen} onClick=${() => choose(place)}>${placeName(place)}</button>`;
  const columns = [{head: 'Camera and zone', key: placeName, cell: name}, ...figureColumns(place => place.total)];
  return chosen && html`
    <section class="site">
      <${Table} title="Cameras and zones" columns=${columns} rows=${data.places} />
      <${Legend} labels=${data.labels} />
      ${(isPrinting() ? data.places : [chosen]).map(place => html`<${Place} key=${placeName(place)} place=${place} />`)}
    </section>`;
}
