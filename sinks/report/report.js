// The report. A stream's and a person's charts are drawn when they are first opened.

// A folder with no tracks table does not say whose its tracks are.
const [ONE, MANY] = data.byPerson || !data.all.People ? ['Person', 'People'] : ['Track', 'Tracks'];

// unpack returns the series of each of a packed one's values.
function unpack({start, width, bytes}, size) {
  const raw = atob(bytes), xs = Array.from({length: raw.length / size}, (_, i) => start + (i + 0.5) * width);
  return (index, value = v => v) => ({xs, step: width, values: xs.map((_, i) => raw.charCodeAt(i * size + index)).map(b => b === 255 ? NaN : value(b / 250))});
}

const expressionLanes = (column, first, marks) => data.labels.map((name, i) => ({
  name, colour: colour(i), top: 1, show: percent, ...column(first + i),
  marks: marks?.filter(m => m[0] === i).map(([, start, end, micro]) => ({start, end, micro})),
}));

function opening(open, summary, build) {
  let built = false;
  const element = h('details', open ? {open: ''} : {}, h('summary', {}, summary));
  const fillIn = () => {
    if (!built && element.open) fill(element, {}, [build()]);
    built ||= element.open;
  };
  element.addEventListener('toggle', fillIn);
  fillIn();
  return element;
}

function episodeTable(marks) {
  const rows = data.labels.map((label, i) => [label, marks.filter(m => m[0] === i)]).filter(([, own]) => own.length).map(([label, own]) => {
    const longest = own.reduce((a, b) => b[2] - b[1] > a[2] - a[1] ? b : a);
    return [label, count(own.length), count(sum(own.map(m => m[3]))), fixed(sum(own.map(m => m[2] - m[1])), 1, ' s'), `${clock(longest[1], 1)} to ${clock(longest[2], 1)}`];
  });
  return rows.length > 0 && [h('h3', {}, 'Episodes'), table(['Expression', 'Episodes', 'Micro', 'In all', 'Longest'], rows)];
}

function personCharts(axis, person) {
  const labels = data.labels.length, units = data.units.length, column = unpack(person.series, labels + units + 3);
  const angles = ['yaw', 'pitch', 'roll'].map((name, i) => ({name, colour: colour(3 + i), ...column(labels + units + i, v => 250 * v - 125)}));
  const reach = 15 * Math.max(Math.ceil(Math.max(...angles.flatMap(a => a.values).filter(Number.isFinite).map(Math.abs)) / 15), 1);
  return [
    shares(data.labels, person.shares),
    h('h3', {}, 'Probability of each expression; ▬ an episode, ▼ a micro-expression'), lanes(axis, 'Expressions', expressionLanes(column, 0, person.marks), 22),
    episodeTable(person.marks),
    h('h3', {}, 'Action units, 0 to 5'), lanes(axis, 'Action units', data.units.map(([name, action], i) =>
      ({name: name.toUpperCase(), colour: '#48617f', top: 5, show: v => `${fixed(v, 1)}  ${action}`, ...column(labels + i, v => 5 * v)})), 14),
    h('h3', {}, 'Head pose'), lines(axis, 'Head pose', angles, [-reach, 0, reach], v => fixed(v, 0, '°'), 90),
  ];
}

function streamCharts(stream) {
  const axis = new Axis(stream.start, stream.series.start + atob(stream.series.bytes).length / (1 + data.labels.length) * stream.series.width);
  const column = unpack(stream.series, 1 + data.labels.length), usable = {name: 'usable face', colour: '#48617f', top: 1, show: percent, ...column(0)};
  const main = stream.people.reduce((a, b) => b.usable > a.usable ? b : a, stream.people[0]), alone = stream.peopleCount === 1 && main;
  return [
    h('p', {class: 'soft screen'}, 'Drag across a chart to zoom in. ', h('button', {onclick: () => axis.zoom()}, 'Show all')),
    h('h3', {}, alone ? 'Frames with a usable face' : stream.withheld ? 'Means of each window; single faces are withheld' : 'All faces together'),
    lanes(axis, 'All faces', [...stream.withheld ? [] : [usable], ...alone || !sum(stream.shares) ? [] : expressionLanes(column, 1)], 18),
    h('div', {}, stream.people.map(person => opening(person === main, [
      person.photo && h('img', {src: 'data:image/jpeg;base64,' + person.photo, alt: ''}), h('b', {}, `${ONE} ${person.id}`),
      h('span', {class: 'soft'}, [`${clock(person.start)} to ${clock(person.end)}`, `${percent(person.usable / person.frames)} usable`,
        plural(person.episodes, 'episode'), ...person.static ? ['static, like a picture'] : []].join(' · ')),
    ], () => personCharts(axis, person)))),
    stream.peopleCount > stream.people.length && h('p', {class: 'soft'}, `${count(stream.peopleCount - stream.people.length)} more, seen for less time, not shown.`),
  ];
}

const sections = data.streams.map((stream, i) => opening(i < 3, [h('b', {}, stream.name),
  stream.time > 0 && h('span', {class: 'soft'}, 'from ' + new Date(stream.time / 1000).toISOString().slice(0, 19).replace('T', ' ') + ' UTC')], () => streamCharts(stream)));

addEventListener('beforeprint', () => sections.forEach(section => {
  section.open = true;
  section.dispatchEvent(new Event('toggle')); // The browser's own comes too late.
}));

function jump(section) {
  section.open = true;
  section.scrollIntoView();
}

const row = (s, name, length, people) => [name, length, count(s.frames), s.withheld ? NONE : percent(s.usable / s.frames), people, count(s.episodes), shares(data.labels, s.shares)];
const rows = data.streams.map((s, i) => row(s, h('button', {onclick: () => jump(sections[i])}, s.name), clock(s.end - s.start), count(s.peopleCount)));
if (data.photos.frames) rows.push(row(data.photos, plural(data.photos.frames, 'photo'), NONE, plural(data.photos.faces, 'face')));
const all = data.all, withheld = data.streams.some(s => s.withheld);

fill(document.body, {}, [
  h('h1', {}, 'Mien report', h('small', {}, data.title)),
  figures([['of video', clock(all.Seconds)], ['frames analysed', count(all.Frames)], ['with a usable face', withheld ? NONE : percent(all.Usable / all.Frames)],
    [MANY.toLowerCase(), count(all.People)], ['episodes', count(all.Episodes)]]),
  data.faultCount > 0 && h('div', {class: 'alert'}, h('b', {}, `${plural(data.faultCount, 'input')} not wholly analysed`), data.faults.map(f => h('p', {}, f.join(': ')))),
  h('section', {}, table(['Stream', 'Length', 'Frames', 'Usable', MANY, 'Episodes', 'Share of each expression '], rows), legend(data.labels),
    all.Streams > data.streams.length && h('p', {class: 'soft'}, `${plural(all.Streams - data.streams.length, 'shorter stream')} not shown.`)),
  sections.map(section => h('section', {class: 'stream'}, section)),
  h('footer', {}, h('p', {}, CAVEAT, ' Every figure is of usable faces, whose quality is 0.4 or more. Static faces are left out of a stream’s figures.',
    all.Episodes > data.marked && ` The longest ${count(data.marked)} episodes of the ${MANY.toLowerCase()} shown are marked and listed.`),
  h('p', {}, `Model ${data.model || 'not recorded'} · Mien ${data.version}`)),
]);
