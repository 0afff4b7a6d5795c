// The live page. It asks for the state each second.

const notice = h('div', {class: 'alert', role: 'status'}), content = h('main');
document.body.append(h('h1', {}, 'Mien', h('small', {}, data.name)), notice, content, h('footer', {}, CAVEAT));
let chosen = '';

const total = (seconds, key) => sum(seconds.map(s => s[key]));
const analysed = data.stored ? 'frames' : 'analysed';

// current sums up a camera's last few seconds.
function current(camera, now) {
  const seconds = camera.seconds.filter(s => s.time >= now - 3), frames = total(seconds, 'frames'), last = seconds.at(-1);
  return {
    rate: total(seconds, analysed) / 3, dropping: total(seconds, 'dropped') > 0,
    delay: frames ? Math.max(...seconds.map(s => s.delay)) : NaN,
    faces: last?.frames && !last.withheld ? last.faces / last.frames : NaN,
    usable: last?.frames && !last.withheld ? last.usable / last.frames : NaN, sums: last?.sums,
  };
}

function overview(cameras) {
  return h('section', {}, table(['Camera', 'Health ', 'Frames/s', 'Dropped', 'Delay', 'Faces', 'Usable', 'Expressions now '], cameras.map(c => [
    h('button', {'aria-pressed': c.name === chosen, onclick() { chosen = c.name; refresh(); }}, c.name),
    !c.up ? h('span', {class: 'bad'}, '■ down') : c.dropping ? h('span', {class: 'bad'}, '▲ dropping') : h('span', {class: 'good'}, '● up'),
    fixed(c.rate, 1), count(c.dropped), fixed(c.delay, 0, ' ms'), fixed(c.faces, 0), fixed(c.usable, 0),
    data.stored && c.up ? shares(data.labels, c.sums) : NONE])),
    data.stored && legend(data.labels));
}

function detail(camera, now) {
  const bySecond = new Map(camera.seconds.map(s => [s.time, s]));
  const length = Math.min(Math.max(now - (camera.seconds[0]?.time ?? now), 30), data.history - 1);
  const xs = Array.from({length}, (_, i) => i - length + 0.5);
  const series = (name, i, value) => ({name, colour: colour(i), xs, step: 1, values: xs.map(x => bySecond.get(now + x - 0.5)).map(s => s ? value(s) : NaN)});
  const axis = width => new Axis(-length, 0, {zoomable: false, width, label: t => t ? clock(t) : 'now'});
  const scaled = (title, all, least, unit) => {
    const top = roundUp(all.flatMap(s => s.values), least);
    return h('div', {}, h('h3', {}, title), lines(axis(500), title, all, [0, top / 2, top], v => fixed(v, 0, unit), 90));
  };
  const expressions = data.labels.map((label, i) => ({...series(label, i, s => s.sums ? s.sums[i] / sum(s.sums) : NaN), top: 1, show: percent}));
  return h('section', {}, h('h2', {}, camera.name),
    data.stored && [h('h3', {}, 'Mean probability of each expression'), lanes(axis(), 'Expressions', expressions, 22)],
    h('div', {class: 'columns'},
      scaled('Frames a second', [series('analysed', 3, s => s[analysed]), series('dropped', 4, s => s.dropped)], 2, ''),
      data.stored && scaled('Delay', [series('longest', 3, s => s.frames ? s.delay : NaN)], 20, ' ms')));
}

function show({now, cameras}) {
  cameras = cameras.map(camera => ({...camera, ...current(camera, now)}));
  if (!cameras.length) return content.replaceChildren(h('section', {class: 'soft'}, 'No camera has reported yet. Files are not shown here.'));
  if (!cameras.some(c => c.name === chosen)) chosen = cameras[0].name;
  const known = key => cameras.map(c => c[key]).filter(Number.isFinite), focused = content.contains(document.activeElement) && document.activeElement.textContent;
  content.replaceChildren(figures([
    ['cameras up', `${cameras.filter(c => c.up).length} of ${cameras.length}`], ['frames a second', fixed(sum(known('rate')), 0)],
    ['frames dropped', count(sum(known('dropped')))], ['longest delay', fixed(Math.max(...known('delay')), 0, ' ms')],
    ['faces in view', known('faces').length ? fixed(sum(known('faces')), 0) : NONE],
  ]), overview(cameras), detail(cameras.find(c => c.name === chosen), now));
  [...content.querySelectorAll('button')].find(button => button.textContent === focused)?.focus({preventScroll: true});
}

async function refresh() {
  const state = await fetch(new URL('state?camera=' + encodeURIComponent(chosen), location.origin + location.pathname), {signal: AbortSignal.timeout(5000)})
    .then(response => response.json()).catch(() => null);
  notice.textContent = !state ? 'Mien does not answer. What is shown is out of date.'
    : data.stored ? '' : 'Expressions and delays are on the dashboard of the worker that runs the sinks.';
  if (state) show(state);
}

(async function poll() {
  await refresh();
  setTimeout(poll, 1000);
})();
