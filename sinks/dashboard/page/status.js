// What is wrong, and how each camera and worker is doing.

const timeZone = data.timezone || Intl.DateTimeFormat().resolvedOptions().timeZone;
const unix = time => Date.parse(time) / 1000;

// since writes when something began, with the date unless that is today.
function since(time, now) {
  if (!time) return '';
  const [date, hour] = dateTime(unix(time), timeZone).split(' ');
  return dateTime(unix(now), timeZone).startsWith(date) ? `since ${hour}` : `since ${date} ${hour}`;
}

// Each state has a sign and a word, so that none is told by its colour alone.
const STATES = {
  failed: {sign: '✕', word: 'failed', tone: 'grave'},
  down: {sign: '■', word: 'down', tone: 'grave'},
  unread: {sign: '□', word: 'not read', tone: 'grave'},
  stalled: {sign: '◆', word: 'stalled', tone: 'grave'},
  dropping: {sign: '▲', word: 'dropping', tone: 'warning'},
  connecting: {sign: '○', word: 'connecting', tone: 'soft'},
  unknown: {sign: '?', word: 'unknown', tone: 'soft'},
  up: {sign: '●', word: 'up', tone: 'good'},
};

const Badge = ({state}) => html`<span class="badge ${STATES[state].tone}">${`${STATES[state].sign} ${STATES[state].word}`}</span>`;
const explain = (condition, now) => [since(condition.since, now), condition.cause].filter(Boolean).join(': ');
const isFlowing = camera => camera.state === 'up' || camera.state === 'dropping';

// troublesOf lists what is wrong, causes before their effects. Each has a headline, and may have details and cameras.
function troublesOf({now, cluster, unserved = [], cameras}) {
  const troubles = [];
  if (cluster?.broker.state === 'down') {
    const details = `${since(cluster.broker.since, now)}: nothing is analysed, and there is no news of the cameras`;
    troubles.push({headline: 'The broker is out of reach', details, tone: 'grave'});
  }
  if (unserved.length) {
    const headline = `No worker runs ${unserved.map(u => u.stage).join(', ')}`;
    troubles.push({headline, details: since(unserved[0].since, now), tone: 'grave'});
  }
  for (const [state, group] of Map.groupBy(cameras, camera => camera.state)) {
    const {word, tone} = STATES[state];
    const explained = unserved.length && (state === 'stalled' || state === 'unread' && unserved[0].stage === 'decode');
    if (explained || tone !== 'grave' && tone !== 'warning') continue;
    const phrase = state === 'failed' ? 'failed' : `is ${word}`;
    const few = 3;
    if (group.length <= few) {
      troubles.push(...group.map(c => ({headline: `${c.name} ${phrase}`, details: explain(c, now), camera: c.name, tone})));
    } else {
      const details = `${group.slice(0, few).map(c => c.name).join(', ')} and ${group.length - few} more`;
      troubles.push({headline: `${group.length} cameras ${phrase.replace(/^is/, 'are')}`, details, camera: group[0].name, tone});
    }
  }
  return troubles;
}

const Troubles = ({troubles, choose}) => html`
  <ul class="troubles" aria-label="What is wrong">
    ${troubles.map(({headline, details, camera, tone}) => html`
      <li key=${headline} class=${tone}>
        ${camera ? html`<button onClick=${() => choose(camera)}>${headline}</button>` : html`<b>${headline}</b>`}
        <span>${details && ` · ${details}`}</span>
      </li>`)}
  </ul>`;

// perSecond writes a rate of frames, with the digits that a slow camera needs.
const perSecond = rate => fixed(rate, rate > 0 && rate < 1 ? 2 : 1);

function Totals({cameras}) {
  const flowing = cameras.filter(isFlowing);
  const heard = cameras.some(c => c.state !== 'unknown');
  const delays = flowing.map(c => c.delay).filter(Number.isFinite);
  const counted = flowing.filter(c => c.view && !c.view.unknown);
  return html`<${Figures} pairs=${[
    ['cameras working', heard ? `${flowing.length} of ${cameras.length}` : NONE],
    ['frames a second', heard ? perSecond(sum(flowing.map(c => c.rate))) : NONE],
    ['frames dropped', heard ? count(sum(cameras.map(c => c.dropped))) : NONE],
    ['longest delay', fixed(Math.max(...delays), 0, ' ms')],
    ['people in view', counted.length ? count(sum(counted.map(c => c.view.people))) : NONE],
  ]} />`;
}

const headcount = people => people === 1 ? '1 person' : `${people} people`;

// Mood is the expressions in a zone, or why there are none.
function Mood({zone}) {
  const none = zone.unknown || !data.privacy.faces ? 'too few people to tell' : zone.people ? 'no usable face' : 'nobody';
  return html`<div class="mood"><${Shares} labels=${data.labels} amounts=${zone.means} none=${none} /></div>`;
}

function CameraRow({camera, now, chosen, choose}) {
  const {name, state, rate, dropped, delay, view} = camera;
  const facts = [
    `${perSecond(rate)} frames/s`,
    dropped && `${count(dropped)} dropped`,
    view && `${delay} ms`,
    view && !view.unknown && headcount(view.people),
  ];
  return html`
    <li class=${state}>
      <button aria-pressed=${chosen} onClick=${() => choose(name)}><span class="name">${name}</span><${Badge} state=${state} /></button>
      ${state !== 'up' && html`<p class="cause">${explain(camera, now)}</p>`}
      ${isFlowing(camera) && html`<p class="facts soft">${facts.filter(Boolean).join(' · ')}</p>`}
      ${view && html`<${Mood} zone=${view} />`}
    </li>`;
}

const Cameras = ({cameras, now, chosen, choose}) => html`
  <section class="cameras">
    <ul aria-label="Cameras">
      ${cameras.map(camera => html`<${CameraRow} key=${camera.name} chosen=${camera.name === chosen} ...${{camera, now, choose}} />`)}
    </ul>
  </section>`;

function Workers({cluster, now}) {
  if (!cluster) return html`<section class="workers soft">One process runs every stage, and its own broker.</section>`;
  const label = (name, condition) => condition.since ? `${name} · ${since(condition.since, now)}` : name;
  const row = (name, condition, stages = '') => html`
    <li key=${name}><${Badge} state=${condition.state} /><span>${label(name, condition)}</span><span>${stages}</span></li>`;
  return html`
    <section class="workers">
      <h2>Broker and workers</h2>
      <ul>
        ${row('the broker', cluster.broker)}
        ${cluster.workers.map((w, i) => row(i ? w.name : `${w.name} (this page)`, w, w.stages.join(', ')))}
      </ul>
    </section>`;
}
