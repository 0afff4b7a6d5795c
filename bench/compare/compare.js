// The comparison of models.

const models = data.models.toSorted((a, b) => b.Accuracy - a.Accuracy);
const loudest = `${data.decibels.at(-1)} dB`;

const tenths = share => percent(share, 1);
const megabytes = bytes => fixed(bytes / 1e6, 1, ' MB');
const milliseconds = time => fixed(time, 2, ' ms');

// measure is a column that sorts by what it shows.
const measure = (head, key, show = tenths) => ({head, key, cell: row => show(key(row))});
const MODEL = measure('Model', model => model.Name, String);

// Each need has the score that picks a model for it, and the reason to give.
const NEEDS = [
  ['The most right answers', m => m.Accuracy, m => `${tenths(m.Accuracy)} accuracy`],
  ['Rare expressions', m => m.Recall, m => `${tenths(m.Recall)} mean recall`],
  ['Probabilities that can be taken at their word', m => -m.Calibration, m => `${tenths(m.Calibration)} calibration error`],
  ['The least work', m => -m.Milliseconds, m => `${milliseconds(m.Milliseconds)} a face, at ${tenths(m.Accuracy)}`],
  ['The least memory', m => -m.Bytes, m => `${megabytes(m.Bytes)}, at ${tenths(m.Accuracy)}`],
  ['Noisy cameras', m => m.Gaussian.at(-1), m => `${tenths(m.Gaussian.at(-1))} at ${loudest}`],
  ['Masks', m => m.MouthCovered, m => `${tenths(m.MouthCovered)} with the mouth covered`],
  ['Sunglasses', m => m.EyesCovered, m => `${tenths(m.EyesCovered)} with the eyes covered`],
];

function Picks() {
  const rows = NEEDS.map(([need, score, reason]) => {
    const best = models.reduce((a, b) => score(b) > score(a) ? b : a);
    return {need, name: best.Name, reason: reason(best)};
  });
  const columns = [
    {head: 'For', cell: row => row.need},
    {head: 'Model', left: true, cell: row => html`<b>${row.name}</b>`},
    {head: 'Because', left: true, cell: row => row.reason},
  ];
  return html`<section><h2>Which to pick</h2><${Table} columns=${columns} rows=${rows} /></section>`;
}

function Scores() {
  const columns = [
    MODEL,
    measure('N', m => m.N, count),
    measure('Accuracy', m => m.Accuracy),
    {head: '95% interval', cell: m => `${tenths(m.Low)} to ${tenths(m.High)}`},
    measure('Mean recall', m => m.Recall),
    measure('Calibration error', m => m.Calibration),
    measure('A face, on one core', m => m.Milliseconds, milliseconds),
    measure('Size', m => m.Bytes, megabytes),
  ];
  return html`<section><h2>Accuracy, speed and size</h2><${Table} columns=${columns} rows=${models} /></section>`;
}

// Accuracy draws a line for each of the series, over named steps.
function Accuracy({title, series, steps}) {
  const xs = steps.map((_, i) => i);
  const timeline = useMemo(() => new Timeline(0, xs.at(-1), {zoomable: false, ticks: xs, label: i => steps[i]}), []);
  const all = series.flatMap(s => s.values);
  const low = Math.floor(10 * Math.min(...all)) / 10;
  const high = Math.max(Math.ceil(10 * Math.max(...all)) / 10, low + 0.1);
  return html`
    <${Chart} title=${title} timeline=${timeline} xs=${xs} height=${170} levels=${[low, (low + high) / 2, high]}
      show=${tenths} series=${series.map((s, i) => ({...s, colour: colour(i + 1)}))} />`;
}

function Noise() {
  const columns = [
    MODEL,
    measure('Clean', m => m.Accuracy),
    measure(`Gaussian, ${loudest}`, m => m.Gaussian.at(-1)),
    measure(`Salt and pepper, ${loudest}`, m => m.SaltAndPepper.at(-1)),
    measure('Eyes covered', m => m.EyesCovered),
    measure('Mouth covered', m => m.MouthCovered),
  ];
  const steps = ['clean', ...data.decibels.map(level => `${level} dB`)];
  const series = key => models.map(m => ({name: m.Name, values: [m.Accuracy, ...m[key]]}));
  return html`
    <section>
      <h2>Noise and occlusion</h2>
      <${Table} columns=${columns} rows=${models} />
      <div class="columns">
        <${Accuracy} title="Gaussian noise" steps=${steps} series=${series('Gaussian')} />
        <${Accuracy} title="Salt-and-pepper noise" steps=${steps} series=${series('SaltAndPepper')} />
      </div>
    </section>`;
}

function Sweep({title, setting, unit}) {
  const sweeps = data.sweeps.filter(s => s.Setting === setting);
  if (!sweeps.length) return null;
  const steps = sweeps[0].Values.map(value => value + unit);
  const columns = [MODEL, ...steps.map((step, i) => measure(step, s => s.Accuracy[i]))];
  return html`
    <div>
      <${Accuracy} title=${title} steps=${steps} series=${sweeps.map(s => ({name: s.Name, values: s.Accuracy}))} />
      <${Table} columns=${columns} rows=${sweeps} />
    </div>`;
}

// Confusion has a row for each label, by its index.
function Confusion({model: {Name, Labels, Counts, Classes}}) {
  const shade = (i, j) => ({background: `rgb(86 180 233 / ${0.6 * Counts[i][j] / (sum(Counts[i]) || 1)})`});
  const columns = [
    {head: 'Label ↓ answer →', cell: i => Labels[i]},
    ...Labels.map((head, j) => ({head, cell: i => count(Counts[i][j]), style: i => shade(i, j)})),
    ...['N', 'Precision', 'Recall', 'F1'].map((head, j) => ({head, cell: i => Classes[i][j]})),
  ];
  return html`<section><h2>${Name}</h2><${Table} columns=${columns} rows=${[...Labels.keys()]} /></section>`;
}

mount(() => html`
  <h1>Mien models <small>on ${data.on}</small></h1>
  <${Picks} />
  <${Scores} />
  <${Noise} />
  ${data.sweeps.length > 0 && html`
    <section>
      <h2>Sweeps</h2>
      <p class="soft">SVMs ${data.sweepOn}.</p>
      <div class="columns">
        <${Sweep} title="Cell size" setting="cell" unit=" px" />
        <${Sweep} title="Depth of an ImageNet network" setting="depth" unit="%" />
      </div>
    </section>`}
  ${models.map(model => html`<${Confusion} model=${model} />`)}
  <footer>
    Noise is added to the aligned faces, at a peak signal-to-noise ratio before clipping. ${CAVEAT} Mien ${data.version}
  </footer>`);
