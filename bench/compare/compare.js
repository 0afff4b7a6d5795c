// The comparison of models.

const models = [...data.models].sort((a, b) => b.Accuracy - a.Accuracy), tenths = share => percent(share, 1);
const megabytes = m => fixed(m.Bytes / 1e6, 1, ' MB'), milliseconds = m => fixed(m.Milliseconds, 2, ' ms');
const loudest = `${data.decibels.at(-1)} dB`;

function pick(need, score, show) {
  const best = models.reduce((a, b) => score(b) > score(a) ? b : a);
  return [need, h('b', {}, best.Name), show(best)];
}

function accuracyChart(title, series, xs, label) {
  const all = series.flatMap(s => s.values), low = Math.floor(10 * Math.min(...all)) / 10, high = Math.max(Math.ceil(10 * Math.max(...all)) / 10, low + 0.1);
  const axis = new Axis(xs[0], xs.at(-1), {zoomable: false, width: 500, ticks: xs, label});
  return h('div', {}, h('h3', {}, title), lines(axis, title, series.map((s, i) => ({...s, xs, colour: colour(i + 1), show: tenths})), [low, (low + high) / 2, high], percent, 170));
}

const noise = (title, key) => accuracyChart(title, models.map(m => ({name: m.Name, values: [m.Accuracy, ...m[key]]})),
  [0, ...data.decibels.map((_, i) => i + 1)], i => i ? `${data.decibels[i - 1]} dB` : 'clean');

function sweep(title, setting, label) {
  const own = data.sweeps.filter(s => s.Setting === setting);
  return own.length > 0 && h('div', {}, accuracyChart(title, own.map(s => ({name: s.Name, values: s.Accuracy})), own[0].Values, label),
    table(['', ...own[0].Values.map(label)], own.map(s => [s.Name, ...s.Accuracy.map(tenths)])));
}

function classes(m) {
  const element = table(['Label ↓ answer →', ...m.Labels, 'N', 'Precision', 'Recall', 'F1'], m.Labels.map((label, i) => [label, ...m.Counts[i].map(count), ...m.Classes[i]]));
  [...element.tBodies[0].rows].forEach((row, i) => m.Counts[i].forEach((n, j) => {
    row.cells[1 + j].style.background = `rgb(86 180 233 / ${0.8 * n / (sum(m.Counts[i]) || 1)})`;
  }));
  return h('section', {}, h('h2', {}, m.Name), element);
}

fill(document.body, {}, [
  h('h1', {}, 'Mien models', h('small', {}, `on ${data.on}`)),
  h('section', {}, h('h2', {}, 'Which to pick'), table(['For', 'Model ', 'Because '], [
    pick('The most right answers', m => m.Accuracy, m => `${tenths(m.Accuracy)} accuracy`),
    pick('Rare expressions', m => m.Recall, m => `${tenths(m.Recall)} mean recall`),
    pick('Probabilities that can be taken at their word', m => -m.Calibration, m => `${tenths(m.Calibration)} calibration error`),
    pick('The least work', m => -m.Milliseconds, m => `${milliseconds(m)} a face, at ${tenths(m.Accuracy)}`),
    pick('The least memory', m => -m.Bytes, m => `${megabytes(m)}, at ${tenths(m.Accuracy)}`),
    pick('Noisy cameras', m => m.Gaussian.at(-1), m => `${tenths(m.Gaussian.at(-1))} at ${loudest}`),
    pick('Masks', m => m.MouthCovered, m => `${tenths(m.MouthCovered)} with the mouth covered`),
    pick('Sunglasses', m => m.EyesCovered, m => `${tenths(m.EyesCovered)} with the eyes covered`),
  ])),
  h('section', {}, h('h2', {}, 'Accuracy, speed and size'),
    table(['Model', 'N', 'Accuracy', '95% interval', 'Mean recall', 'Calibration error', 'A face, on one core', 'Size'], models.map(m =>
      [m.Name, count(m.N), tenths(m.Accuracy), `${tenths(m.Low)} to ${tenths(m.High)}`, tenths(m.Recall), tenths(m.Calibration), milliseconds(m), megabytes(m)]))),
  h('section', {}, h('h2', {}, 'Noise and occlusion'),
    table(['Model', 'Clean', `Gaussian, ${loudest}`, `Salt and pepper, ${loudest}`, 'Eyes covered', 'Mouth covered'], models.map(m =>
      [m.Name, ...[m.Accuracy, m.Gaussian.at(-1), m.SaltAndPepper.at(-1), m.EyesCovered, m.MouthCovered].map(tenths)])),
    h('div', {class: 'columns'}, noise('Gaussian noise', 'Gaussian'), noise('Salt-and-pepper noise', 'SaltAndPepper'))),
  data.sweeps.length > 0 && h('section', {}, h('h2', {}, 'Sweeps'), h('p', {class: 'soft'}, `SVMs ${data.sweepOn}.`),
    h('div', {class: 'columns'}, sweep('Cell size', 'cell', v => `${v} px`), sweep('Depth of an ImageNet network', 'depth', v => `${v}%`))),
  models.map(classes),
  h('footer', {}, `Noise is added to the aligned faces, at a peak signal-to-noise ratio before clipping. ${CAVEAT} Mien ${data.version}`),
]);
