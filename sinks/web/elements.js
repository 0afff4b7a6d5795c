// Builders of a page's elements. Strings only ever become text nodes.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith('on')) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter(child => child != null && child !== false));
  return element;
}
const h = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) => fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

const figures = pairs => h('div', {class: 'figures'}, pairs.map(([name, value]) => h('div', {}, h('b', {}, value), name)));

// table aligns the columns whose heads end in a space to the left.
function table(heads, rows) {
  const align = i => heads[i].endsWith(' ') ? {class: 'wide'} : {};
  return h('table', {}, h('thead', {}, h('tr', {}, heads.map((head, i) => h('th', align(i), head)))),
    h('tbody', {}, rows.map(row => h('tr', {}, row.map((cell, i) => h('td', align(i), cell))))));
}

// shares is a bar with a part for each label, largest first.
function shares(labels, amounts) {
  const total = sum(amounts ?? []);
  if (!total) return h('span', {class: 'soft'}, 'no usable face');
  const parts = labels.map((label, i) => ({label, i, share: amounts[i] / total})).filter(p => p.share >= 0.005).sort((a, b) => b.share - a.share);
  const name = p => `${p.label} ${percent(p.share)}`;
  return h('div', {class: 'shares', role: 'img', 'aria-label': parts.map(name).join(', ')}, parts.map(p => h('span', {
    title: name(p), style: `flex: ${1000 * p.share} 0 0; background: ${colour(p.i)}; color: ${[3, 7].includes(p.i % PALETTE.length) ? '#fff' : '#000'}`,
  }, p.share >= 0.22 ? name(p) : '')));
}

const legend = labels => h('p', {class: 'legend'}, labels.map((label, i) => h('span', {}, h('i', {style: `background: ${colour(i)}`}), label)));
