// "Why no faces?": a camera's frame, with its zones, its faces and those that are rejected.

// ask gives a promise of the JSON at a path, which fails if Mien does not answer.
async function ask(path, camera, signal) {
  const url = new URL(`${path}?camera=${encodeURIComponent(camera)}`, location.origin + location.pathname);
  const response = await fetch(url, {signal: AbortSignal.any([signal, AbortSignal.timeout(5000)])});
  return response.json();
}

// useEachSecond calls step(signal) at once and then each second, one call at a time. A new key starts it again.
function useEachSecond(step, key) {
  useEffect(() => {
    const stop = new AbortController();
    (async () => {
      while (!stop.signal.aborted) await Promise.all([step(stop.signal), new Promise(go => setTimeout(go, 1000))]);
    })();
    return () => stop.abort();
  }, [key]);
}

// useScene returns a camera's last frame, or only its zones while there has been none. A hidden page asks for nothing.
function useScene(camera) {
  const [scene, setScene] = useState(null);
  useEachSecond(async signal => {
    const next = document.hidden ? null : await ask('scene', camera, signal).catch(() => null);
    if (next) setScene(last => next.width || !last?.width ? next : last);
  }, camera);
  return scene;
}

const sideOf = face => Math.floor(Math.max(face.box.W, face.box.H));
const qualityOf = face => fixed(Math.floor(100 * face.quality) / 100, 2);

// verdictOn returns a short label for a face, and the whole reason.
function verdictOn(face, scene) {
  const size = `${sideOf(face)} px`;
  if (face.rejected === 'size') return ['too small', `${size}, and min_face is ${Math.round(scene.smallest)}`];
  if (face.rejected === 'zone') return ['wrong zone', 'its centre is in an ignore zone, or in no watch zone'];
  if (!face.pose) return ['low quality', `${size}; turned too far away, or hidden, to be read`];
  const angles = `yaw ${Math.round(face.pose.Yaw)}°, pitch ${Math.round(face.pose.Pitch)}°`;
  const facts = `quality ${qualityOf(face)}, ${size}, ${angles}${face.covered ? '; eyes or mouth covered' : ''}`;
  if (face.rejected) return ['low quality', facts];
  if (face.static) return ['a picture', 'it never moves, and so counts as nobody'];
  return [face.expression ?? 'usable', facts];
}

const toneOf = face => face.rejected || face.static ? 'rejected' : 'usable';

// Frame draws all in shares of its size, and so fits any screen. Its labels keep the size of the page's text.
function Frame({scene, faces, zones, notice, children}) {
  const width = scene.width || 16;
  const height = scene.height || 9;
  const area = ({X, Y, W, H}) => ({...place([X / width, Y / height]), width: `${100 * W / width}%`, height: `${100 * H / height}%`});
  const margin = height / 40;
  const smallest = {X: margin, Y: height - margin - scene.smallest, W: scene.smallest, H: scene.smallest};

  // A label goes to the side of its box that has room.
  function boxOf(face, i) {
    const {X, Y, W, H} = face.box;
    const sides = [X + W / 2 > 0.75 * width ? 'leftward' : '', Y < 0.12 * height ? (Y + H < 0.85 * height ? 'under' : 'within') : ''];
    return html`
      <div class="box ${toneOf(face)} ${sides.join(' ')}" style=${area(face.box)}>
        <span class="tag"><b>${i + 1}</b> <span>${verdictOn(face, scene)[0]}</span></span>
      </div>`;
  }

  return html`
    <div class="frame" style=${`--shape: ${width / height}`}>
      <div class="layers">
        ${scene.picture && !notice && html`<img alt="The camera's picture" src=${`data:image/jpeg;base64,${scene.picture}`} />`}
        <${Outlines} zones=${zones} />
        ${scene.smallest > 0 && html`
          <div class="box smallest" style=${area(smallest)}><span class="tag">smallest face, ${Math.round(scene.smallest)} px</span></div>`}
        ${faces.map(boxOf)}
        ${notice && html`<p class="notice">${notice}</p>`}
      </div>
      ${children}
    </div>`;
}

// Verdicts has a fixed height, so that nothing below it moves as faces come and go.
function Verdicts({scene, faces, live}) {
  if (!data.privacy.faces) return html`<p class="soft">This topology lets out only aggregates, so no face and no picture is shown.</p>`;
  if (!live) return null;
  const rejected = why => faces.filter(face => face.rejected === why).length;
  const usable = faces.filter(face => toneOf(face) === 'usable').length;
  const tally = `${usable} usable. Rejected: ${rejected('size')} for size, ${rejected('zone')} for zone, ${rejected('quality')} for quality.`;
  return html`
    <div class="verdicts" tabindex="0" role="group" aria-label="Faces">
      <p><b>${faces.length ? tally : 'No face is found in this frame.'}</b></p>
      ${scene.failure && html`<p class="grave">${scene.failure}</p>`}
      ${faces.map((face, i) => {
        const [label, reason] = verdictOn(face, scene);
        return html`<p class=${toneOf(face)}><span class="tag"><b>${i + 1}</b> ${label}</span> ${reason}</p>`;
      })}
    </div>
    ${!data.privacy.pictures && html`<p class="soft">The picture is shown only with <code>pictures: true</code> in the topology.</p>`}`;
}

function Scene({camera, stale, draft, setDraft}) {
  const scene = useScene(camera.name) ?? {zones: {}};
  const zones = zonesOf(scene.zones);
  const flowing = isFlowing(camera) && !stale;
  const live = flowing && scene.width > 0;
  const faces = live ? (scene.faces ?? []).toSorted((a, b) => a.box.X - b.box.X) : [];
  const notice = live ? '' : flowing ? 'Waiting for a frame' : stale || camera.state === 'unknown' ? 'No news' : 'No frames';
  return html`
    <${Frame} zones=${draft?.zones ?? zones} ...${{scene, faces, notice}}>
      ${draft && html`<${Sketch} ...${{draft, setDraft}} />`}
    <//>
    ${'width' in scene && html`<${ZoneTools} ...${{zones, draft, setDraft}} />`}
    <${Verdicts} ...${{scene, faces, live}} />`;
}
