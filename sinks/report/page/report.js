// The report as a whole.

function Selection() {
  const bounds = [['from', data.from], ['before', data.to]].filter(([, at]) => at !== null);
  const words = bounds.map(([word, at]) => `${word} ${dateTime(at, TIME_ZONE)}`).join(', ');
  return (bounds.length > 0 || data.streams.some(stream => stream.camera)) && html`
    <p class="soft">${words && `Only ${words}. `}Times are those of ${TIME_ZONE}.</p>`;
}

function Totals() {
  const {all} = data;
  const withheld = [...data.streams, ...data.album.photos].some(stream => stream.withheld);
  const unlessWithheld = text => withheld ? 'withheld' : text;
  const pairs = [
    all.streams > 0 && ['of video', clock(all.seconds)],
    ['frames analysed', count(all.frames)],
    ['with a usable face', unlessWithheld(percent(all.usable / all.frames))],
    all.streams > 0 && [MANY.toLowerCase(), unlessWithheld(count(all.people))],
    all.streams > 0 && ['episodes', unlessWithheld(count(all.episodes))],
  ];
  return all.frames ? html`<${Figures} pairs=${pairs.filter(Boolean)} />` : html`<div class="alert">There is no frame to report on.</div>`;
}

const Faults = () => data.faultCount > 0 && html`
  <div class="alert">
    <b>${plural(data.faultCount, 'input')} not wholly analysed</b>
    ${data.faults.map(fault => html`<p><${WithPaths} text=${fault.join(': ')} /></p>`)}
  </div>`;

mount(() => html`
  <h1>Mien report <small>${data.title}</small></h1>
  <${Selection} />
  <${Totals} />
  <${Faults} />
  <${Site} />
  ${CURVES.length > 0 && html`<${Curves} />`}
  <${Streams} />
  <${Album} />
  <footer>
    <p>
      ${CAVEAT} Every figure is of usable faces, whose quality is 0.4 or more. Static faces are left out of a stream’s figures.
    </p>
    <p>Model ${data.model || 'not recorded'} · Mien ${data.version}</p>
  </footer>`);
