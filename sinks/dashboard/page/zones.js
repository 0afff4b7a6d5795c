// A camera's zones: drawn over its frame, changed with the pointer, and written as YAML.
//
// A zone has a kind (watch, ignore or area), corners as [x, y] in shares of the frame, and for an area a name.
// A draft has zones, and is drawing while the last of them still takes corners.

function zonesOf({watch, ignore, areas}) {
  const zone = (kind, points, name) => ({kind, name, corners: points.map(p => [p.X, p.Y])});
  return [
    ...(watch ?? []).map(points => zone('watch', points)),
    ...(ignore ?? []).map(points => zone('ignore', points)),
    ...Object.entries(areas ?? {}).map(([name, points]) => zone('area', points, name)),
  ];
}

// yamlOf writes the key zones of a source. A name is quoted as in JSON, which YAML reads.
function yamlOf(zones) {
  const polygon = zone => `[${zone.corners.map(([x, y]) => `[${x}, ${y}]`).join(', ')}]`;
  const part = (key, kind, line) => {
    const lines = zones.filter(zone => zone.kind === kind).map(line);
    return lines.length ? [`  ${key}:`, ...lines] : [];
  };
  const lines = [
    ...part('watch', 'watch', zone => `    - ${polygon(zone)}`),
    ...part('ignore', 'ignore', zone => `    - ${polygon(zone)}`),
    ...part('areas', 'area', zone => `    ${JSON.stringify(zone.name)}: ${polygon(zone)}`),
  ];
  return [lines.length ? 'zones:' : 'zones: {}', ...lines].map(line => `    ${line}\n`).join('');
}

// mistakeIn says why a topology would refuse the zones, if it would.
function mistakeIn(zones) {
  const names = zones.filter(zone => zone.kind === 'area').map(zone => zone.name);
  if (names.some(name => name === '' || name === '<<')) return 'Each area needs a name.';
  if (new Set(names).size < names.length) return 'Two areas have the same name.';
  return '';
}

const finished = draft => draft.zones.filter(zone => zone.corners.length >= 3);
const withCorners = (draft, i, corners) => ({...draft, zones: draft.zones.with(i, {...draft.zones.at(i), corners})});
const place = ([x, y]) => ({left: `${100 * x}%`, top: `${100 * y}%`});
const rectangle = ([x1, y1], [x2, y2]) => [[x1, y1], [x2, y1], [x2, y2], [x1, y2]];

// Outlines draws zones, each with its name at its top left corner.
function Outlines({zones}) {
  const first = ({corners}) => corners.reduce((a, b) => b[0] + b[1] < a[0] + a[1] ? b : a);
  const drawn = zones.filter(zone => zone.corners.length);
  return html`
    <svg viewBox="0 0 1 1" preserveAspectRatio="none" aria-hidden="true">
      ${drawn.map(zone => html`<polygon class=${zone.kind} points=${zone.corners.join(' ')} />`)}
    </svg>
    ${drawn.map(zone => html`<span class="tag ${zone.kind}" style=${place(first(zone))}>${zone.name ?? zone.kind}</span>`)}`;
}

// Sketch lies over the frame and takes the pointer. A click adds a corner, a drag makes a rectangle, and any corner
// can be dragged, or moved with the arrow keys.
function Sketch({draft, setDraft}) {
  const sheet = useRef();
  const gesture = useRef();
  const tidy = share => Number(clamp(share, 0, 1).toFixed(3));
  const moveCorner = (i, j, to) => setDraft(withCorners(draft, i, draft.zones[i].corners.with(j, to)));

  function pointAt(event) {
    const near = 6; // pixels, within which a corner goes to the frame's edge
    const box = sheet.current.getBoundingClientRect();
    const share = (offset, side) => offset < near ? 0 : offset > side - near ? 1 : tidy(offset / side);
    return [share(event.clientX - box.left, box.width), share(event.clientY - box.top, box.height)];
  }

  function begin(event, corner) {
    event.stopPropagation();
    if (event.button !== 0 || !corner && !draft.drawing) return;
    sheet.current.setPointerCapture(event.pointerId);
    const fresh = !corner && !draft.zones.at(-1).corners.length;
    gesture.current = {corner, fresh, from: pointAt(event), x: event.clientX, y: event.clientY};
  }

  function move(event) {
    const slip = 6; // pixels that a click may move
    const g = gesture.current;
    if (!g) return;
    g.dragged ||= Math.hypot(event.clientX - g.x, event.clientY - g.y) > slip;
    if (g.dragged && g.corner) moveCorner(...g.corner, pointAt(event));
    if (g.dragged && g.fresh) setDraft(withCorners(draft, -1, rectangle(g.from, pointAt(event))));
  }

  function end(event) {
    const g = gesture.current;
    gesture.current = null;
    if (!g || !draft.drawing) return;
    const {corners} = draft.zones.at(-1);
    const closes = g.corner?.[0] === draft.zones.length - 1 && g.corner[1] === 0 && corners.length >= 3;
    if (g.dragged && g.fresh) setDraft({...withCorners(draft, -1, rectangle(g.from, pointAt(event))), drawing: false});
    else if (!g.corner) setDraft(withCorners(draft, -1, [...corners, pointAt(event)]));
    else if (closes && !g.dragged) setDraft({...draft, drawing: false});
  }

  function nudge(event, i, j) {
    const step = {ArrowLeft: [-0.01, 0], ArrowRight: [0.01, 0], ArrowUp: [0, -0.01], ArrowDown: [0, 0.01]}[event.key];
    if (!step) return;
    event.preventDefault();
    moveCorner(i, j, draft.zones[i].corners[j].map((share, axis) => tidy(share + step[axis])));
  }

  // While a zone is drawn, the corners of the others are out of its way.
  const handles = (zone, i) => (!draft.drawing || i === draft.zones.length - 1) && zone.corners.map((corner, j) => html`
    <button class="corner ${zone.kind}" style=${place(corner)} aria-label="Corner ${j + 1} of ${zone.name ?? zone.kind}"
      onPointerDown=${event => begin(event, [i, j])} onKeyDown=${event => nudge(event, i, j)} />`);
  return html`
    <div ref=${sheet} class=${draft.drawing ? 'sketch drawing' : 'sketch'}
      onPointerDown=${event => begin(event)} onPointerMove=${move} onPointerUp=${end}
      onPointerCancel=${() => gesture.current = null}>
      ${draft.zones.map(handles)}
    </div>`;
}

// ZoneTools starts a draft from the zones that run, adds to it, and gives it as YAML.
function ZoneTools({zones, draft, setDraft}) {
  const text = useRef();
  const [copied, setCopied] = useState('');
  if (!draft) return html`<div class="buttons"><button onClick=${() => setDraft({zones})}>Edit zones</button></div>`;

  function add(kind) {
    const kept = finished(draft);
    let number = 1;
    while (kept.some(zone => zone.name === `area-${number}`)) number++;
    setDraft({zones: [...kept, {kind, corners: [], name: kind === 'area' ? `area-${number}` : undefined}], drawing: true});
  }

  // The newer clipboard interface is not there on plain http, which is how most sites reach the page.
  function copy() {
    text.current.select();
    if (document.execCommand('copy')) setCopied(yaml);
  }

  const rename = (i, name) => setDraft({...draft, zones: draft.zones.with(i, {...draft.zones[i], name})});
  const remove = i => setDraft({zones: finished({zones: draft.zones.toSpliced(i, 1)})});
  const yaml = yamlOf(finished(draft));
  const mistake = mistakeIn(finished(draft));
  return html`
    <div class="buttons">
      <button onClick=${() => add('area')}>Add area</button>
      <button onClick=${() => add('watch')}>Add watch zone</button>
      <button onClick=${() => add('ignore')}>Add ignore zone</button>
      <button onClick=${() => setDraft(null)}>Discard</button>
    </div>
    <p class="soft">
      ${draft.drawing ? 'Drag out a rectangle, or click each corner and then the first again.' : 'Drag a corner to move it.'}
    </p>
    <ul class="draft">
      ${draft.zones.map((zone, i) => html`
        <li>
          <span class="tag ${zone.kind}">${zone.kind}</span>
          ${zone.kind === 'area' && html`
            <input aria-label="The area's name" maxlength="64" value=${zone.name} onInput=${e => rename(i, e.target.value)} />`}
          <button onClick=${() => remove(i)}>Remove</button>
        </li>`)}
    </ul>
    ${mistake ? html`<p class="alert">${mistake}</p>` : html`
      <textarea ref=${text} aria-label="The zones as YAML" readonly wrap="off" rows=${yaml.split('\n').length} value=${yaml} />
      <div class="buttons"><button onClick=${copy}>${copied === yaml ? 'Copied' : 'Copy YAML'}</button></div>
      <p class="soft">Nothing has changed yet. Put this under the camera in the topology, and send Mien SIGHUP.</p>`}`;
}
