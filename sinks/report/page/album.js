// The photos, with a row for each face.

function Album() {
  const {photos, faces, shares} = data.album;
  const rows = useMemo(() => photos.toSorted((a, b) => collator.compare(a.name, b.name)).flatMap(photo => {
    const row = face => ({photo, face, label: face ? likeliest(face.probabilities) : -1});
    return photo.faces.length ? photo.faces.map(row) : [row()];
  }), []);

  function result({photo, face, label}) {
    if (label >= 0) return html`<${Expression} label=${label} />`;
    return html`<span class="soft">${face ? 'not usable' : photo.withheld ? 'withheld' : 'no face'}</span>`;
  }

  const columns = [
    {head: 'Photo', key: row => row.photo.name, cell: row => html`<${WithPaths} text=${row.photo.name} />`},
    {head: 'Face', cell: ({face}) => html`<${Portrait} of=${face} /> ${face?.track}`},
    {head: 'Expression', left: true, key: row => data.labels[row.label], cell: result},
    ...data.labels.map((label, i) => measure(label, row => row.face?.probabilities[i], percent)),
    measure('Quality', row => row.face?.quality, quality => fixed(quality, 2)),
  ];
  const unshown = data.album.count - photos.length;
  return data.album.count > 0 && html`
    <section class="album">
      <h2>${plural(data.album.count, 'photo')}, ${plural(faces, 'face')}</h2>
      <${Shares} labels=${data.labels} amounts=${shares} none=${photos.some(p => p.withheld) ? WITHHELD : undefined} />
      <${Table} title="Photos" columns=${columns} rows=${rows} most=${250} />
      ${unshown > 0 && html`<p class="soft">${plural(unshown, 'further photo')} not listed.</p>`}
    </section>`;
}
