// The components that the pages share. Strings only ever become text nodes.

const {uPlot, html, render, useEffect, useLayoutEffect, useMemo, useReducer, useRef, useState} = libraries;

// The colours of Okabe and Ito, which the colour-blind tell apart, with a brown for their black so that all show in
// both themes. Everything coloured is also named.
const PALETTE = ['#8a94a3', '#e69f00', '#56b4e9', '#1f83c4', '#d55e00', '#009e73', '#cc79a7', '#a58c5f'];
const colour = i => PALETTE[i % PALETTE.length];

// Figures shows pairs of a name and a value, large.
const Figures = ({pairs}) => html`
  <div class="figures">${pairs.map(([name, value]) => html`<div><b>${value}</b>${name}</div>`)}</div>`;

const Legend = ({labels}) => html`
  <p class="legend">
    ${labels.map((label, i) => html`<span><i style=${{background: colour(i)}} />${label}</span>`)}
  </p>`;

// Shares is a bar with a part for each label, largest first.
function Shares({labels, amounts, none = 'no usable face'}) {
  const total = sum(amounts ?? []);
  if (!total) return html`<span class="soft">${none}</span>`;
  const parts = labels
    .map((label, i) => ({share: amounts[i] / total, name: `${label} ${percent(amounts[i] / total)}`, fill: colour(i)}))
    .filter(part => part.share >= 0.005)
    .sort((a, b) => b.share - a.share);
  return html`
    <div class="shares" role="img" aria-label=${parts.map(part => part.name).join(', ')}>
      ${parts.map(({share, name, fill}) => html`
        <span title=${name} style=${{flexGrow: 1000 * share, background: fill}}><span>${name}</span></span>`)}
    </div>`;
}

const collator = new Intl.Collator('en', {numeric: true});

// sortRows sorts by a column's key. Rows that have none come last, either way.
function sortRows(rows, key, descending) {
  const known = row => key(row) != null && !Number.isNaN(key(row));
  const compare = (a, b) => typeof a === 'string' ? collator.compare(a, b) : a - b;
  const sorted = rows.filter(known).sort((a, b) => (descending ? -1 : 1) * compare(key(a), key(b)));
  return [...sorted, ...rows.filter(row => !known(row))];
}

// Table shows rows under columns, most of them at a time. A column has a head and cell(row), and may have key(row), by
// which its head sorts, left, to align it so, and style(row). id(row) keeps a row's elements while the rows change.
function Table({title, columns, rows, id, most = Infinity}) {
  const [order, setOrder] = useState({});
  const [pages, setPages] = useState(1);
  const key = columns.find(column => column.head === order.head)?.key;
  const sorted = key ? sortRows(rows, key, order.descending) : rows;
  const shown = sorted.slice(0, isPrinting() ? Infinity : pages * most);
  const align = (column, i) => column.left || i === 0 ? 'left' : null;

  function heading(column, i) {
    const chosen = column.head === order.head;
    const sort = () => setOrder({head: column.head, descending: chosen ? !order.descending : !align(column, i)});
    return html`
      <th class=${align(column, i)} aria-sort=${chosen ? (order.descending ? 'descending' : 'ascending') : null}>
        ${column.key ? html`<button onClick=${sort}>${column.head}</button>` : column.head}
      </th>`;
  }

  const line = row => html`
    <tr key=${id?.(row)}>
      ${columns.map((column, i) => html`
        <td class=${align(column, i)} style=${column.style?.(row)}>${column.cell(row)}</td>`)}
    </tr>`;

  return html`
    <div class="scroll">
      <table aria-label=${title}>
        <thead><tr>${columns.map(heading)}</tr></thead>
        <tbody>${shown.map(line)}</tbody>
      </table>
    </div>
    ${shown.length < rows.length && html`
      <p><button onClick=${() => setPages(2 * pages)}>Show more</button> (${count(shown.length)} of ${count(rows.length)})</p>`}`;
}

const isPrinting = () => document.documentElement.classList.contains('printing');

// mount draws a page. A browser prints without waiting, so the page is drawn again at once, in paper's width and colours.
function mount(Page) {
  const root = document.body.appendChild(document.createElement('div'));
  const draw = () => render(html`<${Page} />`, root);
  for (const event of ['beforeprint', 'afterprint']) {
    addEventListener(event, () => {
      document.documentElement.classList.toggle('printing', event === 'beforeprint');
      draw();
    });
  }
  draw();
}

// WithPaths shows a text whose paths may wrap after each slash, dot or underscore, and so not within a word.
const WithPaths = ({text}) => (text ?? '').split(/(?<=[/._])/).map(part => html`${part}<wbr />`);
