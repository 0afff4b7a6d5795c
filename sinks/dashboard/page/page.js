// The live page. It asks for the state each second, and changes only what differs.

// The address names the chosen camera, so that it can be reloaded or sent to someone.
const cameraInAddress = () => new URLSearchParams(location.hash.slice(1)).get('camera') ?? '';

// headlineOf sums the troubles up, for the top of the page and for its tab.
function headlineOf(troubles, state, stale) {
  if (stale) return `Mien does not answer. ${state ? `What is shown is from ${dateTime(unix(state.now), timeZone).slice(11)}.` : ''}`;
  if (troubles.length > 1) return `${troubles[0].headline}, and ${troubles.length - 1} more`;
  return troubles[0]?.headline ?? '';
}

function Page() {
  const [wanted, setWanted] = useState(cameraInAddress);
  const [state, setState] = useState(null);
  const [stale, setStale] = useState(false);
  const [drafts, setDrafts] = useState(new Map());

  useEachSecond(async signal => {
    const next = await ask('state', wanted, signal).catch(() => null);
    if (signal.aborted) return;
    setStale(!next);
    if (next) setState(next);
    // Once a camera is shown it stays, whichever comes first in the list later.
    if (next?.chosen && !wanted) setWanted(next.chosen.name);
  }, wanted);

  function choose(camera) {
    setWanted(camera);
    history.replaceState(null, '', `#${new URLSearchParams({camera})}`);
    const {top} = document.querySelector('.chosen').getBoundingClientRect();
    if (top < 0 || top > innerHeight / 2) document.querySelector('.chosen').scrollIntoView();
  }

  const troubles = state ? troublesOf(state) : [];
  const headline = headlineOf(troubles, state, stale);
  useEffect(() => {
    document.title = headline ? `⚠ ${stale ? 'No answer' : headline} · Mien: ${data.name}` : `Mien: ${data.name}`;
  }, [headline]);

  const chosen = state?.chosen?.name;
  const setDraft = draft => setDrafts(all => new Map(all).set(chosen, draft));
  const content = ({now, cameras, cluster, storing}) => html`
    <main class=${stale ? 'stale' : null}>
      <${Troubles} ...${{troubles, choose}} />
      ${cameras.length ? html`
        <${Totals} cameras=${cameras} />
        ${!storing && html`<p class="note soft">People, expressions and delays are on the dashboard of the worker that has the sinks.</p>`}
        <div class="sides">
          <${Cameras} ...${{cameras, now, chosen, choose}} />
          <${Camera} key=${chosen} camera=${cameras.find(c => c.name === chosen)} detail=${state.chosen}
            draft=${drafts.get(chosen)} ...${{now, storing, stale, setDraft}} />
        </div>`
      : html`<section class="soft">This topology has no camera. Files are not shown here.</section>`}
      <${Workers} ...${{cluster, now}} />
    </main>`;

  return html`
    <header>
      <h1>Mien <small>${data.name}</small></h1>
      <p role="status" class=${headline ? `headline ${stale ? 'grave' : troubles[0].tone}` : null}>${headline}</p>
    </header>
    ${state && content(state)}
    <footer>${CAVEAT}</footer>`;
}

mount(Page);
