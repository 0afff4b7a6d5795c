// A stream's recording, with each person's box and expression over it.

// Boxes draws the people who are in view at the playhead.
function Boxes({stream, timeline}) {
  useTimeline(timeline);
  const at = timeline.playhead ?? stream.start;
  const share = (pixels, whole) => `${100 * pixels / whole}%`;
  return stream.people.filter(person => person.start - 0.001 <= at && at < person.end).map(person => {
    const series = seriesOfPerson(person);
    const bin = indexAt(series, at);
    if (bin < 0) return null;
    const value = name => series.values[name][bin];
    const probabilities = PROBABILITIES.map(value);
    const label = likeliest(probabilities);
    const style = {
      'left': share(value('x'), stream.width), 'top': share(value('y'), stream.height),
      'width': share(value('w'), stream.width), 'height': share(value('h'), stream.height),
      '--colour': colour(Math.max(label, 0)),
    };
    const side = value('x') > stream.width / 2 ? 'right' : '';
    const level = value('y') < stream.height / 10 ? 'below' : '';
    const text = label < 0 ? 'not usable' : `${data.labels[label]} ${percent(probabilities[label])}`;
    return html`<div key=${person.id} class="box ${side} ${level}" style=${style}><span>#${person.id} ${text}</span></div>`;
  });
}

// Player follows the timeline's picks, and moves its playhead. Nothing is fetched but the recording.
function Player({stream, timeline}) {
  const {path, size, fault} = stream.recording;
  const [urls, setURLs] = useState(stream.recording.urls ?? []);
  const [trouble, setTrouble] = useState(fault);
  const [ready, setReady] = useState(false);
  const video = useRef();
  // origin is the browser's time for the first frame, and wanted a moment picked before the file was loaded.
  const state = useRef({loaded: false, origin: null, wanted: null}).current;
  const onlyOnPaper = useRef(isPrinting()).current;

  function jump(at, play = true) {
    timeline.set({playhead: at});
    timeline.reveal(at);
    state.wanted = [at, play];
    if (!state.loaded) return;
    video.current.currentTime = state.origin + at + 0.001; // Times are rounded, and the frame before is not wanted.
    if (!play) return video.current.pause();
    video.current.play().catch(() => {}); // A pause may come first, or the browser may wait for a click.
  }
  timeline.onPick = jump;

  function follow() {
    if (!video.current || !state.loaded) return;
    const at = Math.max(video.current.currentTime - state.origin, 0);
    const wasInView = timeline.shows(timeline.playhead);
    timeline.set({playhead: at});
    if (wasInView) timeline.reveal(at);
  }

  function followWhilePlaying() {
    cancelAnimationFrame(state.request);
    follow();
    if (video.current?.paused === false) state.request = requestAnimationFrame(followWhilePlaying);
  }

  function fail() {
    state.loaded = false;
    setReady(false);
    setURLs(urls.slice(1));
    setTrouble(`The browser cannot find or play ${path}. If the file is there, its format is one that the browser lacks.`);
  }

  // A file's own times may start anywhere, and only its first picture always tells where.
  function findOrigin() {
    state.origin = null;
    video.current.requestVideoFrameCallback((_, {mediaTime}) => {
      if (!state.wanted) state.origin = mediaTime;
    });
  }

  function loaded() {
    if (!video.current.videoWidth) return fail(); // The browser would play only the sound.
    if (state.loaded) return;
    state.loaded = true;
    state.origin ??= video.current.currentTime;
    setReady(true);
    if (state.wanted) jump(...state.wanted);
  }

  function choose({target: {files: [file]}}) {
    if (!file) return;
    if (size && file.size !== size) return setTrouble(`${file.name} is not the file that was analysed: its size differs.`);
    setURLs([URL.createObjectURL(file)]);
  }

  if (onlyOnPaper) return null;
  if (!urls.length) {
    return html`
      <div class="player missing screen">
        <p role="status"><${WithPaths} text=${trouble} /></p>
        <label>Choose the file: <input type="file" accept="video/*,.mkv" onChange=${choose} /></label>
      </div>`;
  }
  return html`
    <div class="player screen" style=${{'--aspect': stream.width / stream.height}}>
      <video key=${urls[0]} ref=${video} src=${urls[0]} controls playsinline preload="metadata" controlslist="nofullscreen"
        onLoadStart=${findOrigin} onLoadedData=${loaded} onError=${fail}
        onPlay=${followWhilePlaying} onSeeked=${follow} onPause=${follow} />
      ${ready && html`<${Boxes} stream=${stream} timeline=${timeline} />`}
    </div>`;
}
