// The chosen camera: its frame, who is in each zone, and its last minutes.

function ZoneRow({zone}) {
  const facts = zone.unknown ? [] : [
    headcount(zone.people),
    zone.people && `${zone.usable} usable`,
    zone.people && `attention ${percent(zone.attention)}`,
    'valence' in zone && `valence ${fixed(zone.valence, 2)}`,
  ];
  return html`
    <li>
      <b>${zone.zone || 'whole view'}</b>
      <p class="facts soft">${facts.filter(Boolean).join(' · ') || 'not known'}</p>
      ${zone.unknown ? html`<div class="mood" />` : html`<${Mood} zone=${zone} />`}
      <p class="holds">
        ${Object.entries(zone.rules ?? {}).map(([rule, holds]) => html`
          <span class="badge ${holds ? 'warning' : 'soft'}">${holds ? `▲ ${rule} holds` : `○ ${rule} is clear`}</span>`)}
      </p>
    </li>`;
}

function History({history, now, storing}) {
  const end = Math.floor(unix(now));
  const start = end - history.analysed.length;
  const timeline = useMemo(() => new Timeline(start, end, {timeZone, zoomable: false}), []);
  useLayoutEffect(() => timeline.setWhole(start, end), [start, end]);

  const xs = history.analysed.map((_, i) => start + i);
  const ends = xs.map(x => x + 1);
  const series = (name, i, column, scale = 1) => ({name, colour: colour(i), values: column.map(v => v < 0 ? NaN : v * scale)});
  const scaled = (title, all, least, unit) => {
    const top = roundUp(all.flatMap(s => s.values), least);
    return html`
      <${Chart} ...${{title, timeline, xs, ends}} series=${all} levels=${[0, top / 2, top]} height=${90}
        show=${value => fixed(value, 0, unit)} />`;
  };
  return html`
    ${storing && html`
      <${Chart} title="Mean probability of each expression" ...${{timeline, xs, ends}} lane=${22}
        series=${data.labels.map((label, i) => series(label, i, history.means[i], 0.001))} />`}
    ${scaled('Frames a second', [series('analysed', 3, history.analysed), series('dropped', 4, history.dropped)], 2, '')}
    ${storing && scaled('Delay in ms', [series('longest', 3, history.delay)], 20, '')}`;
}

function Camera({camera, detail, now, storing, stale, draft, setDraft}) {
  return html`
    <section class="chosen">
      <h2><span class="name">${camera.name}</span><${Badge} state=${camera.state} /></h2>
      <p class="cause soft">${explain(camera, now)}</p>
      <${Scene} ...${{camera, stale, draft, setDraft}} />
      ${detail.zones && html`
        <h3>In the last second</h3>
        <ul class="zones">${detail.zones.map(zone => html`<${ZoneRow} key=${zone.zone} zone=${zone} />`)}</ul>
        <${Legend} labels=${data.labels} />`}
      <${History} history=${detail.history} ...${{now, storing}} />
    </section>`;
}
