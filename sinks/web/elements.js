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

const NONE = '–';
const count = n => n.toLocaleString('en');
const plural = (n, word) => `${count(n)} ${word}${n === 1 ? '' : 's'}`;
const percent = (share, digits = 0) => Number.isFinite(share) ? (100 * share).toFixed(digits) + '%' : NONE;
const fixed = (value, digits, unit = '') => Number.isFinite(value) ? value.toFixed(digits) + unit : NONE;
const sum = values => values.reduce((a, b) => a + b, 0);

function clock(seconds, digits = 0) {
  const t = +Math.abs(seconds).toFixed(digits), two = text => text.padStart(digits && text.includes('.') ? digits + 3 : 2, '0');
  const hours = Math.floor(t / 3600), minutes = String(Math.floor(t / 60) % 60);
  return (seconds < 0 && t ? '−' : '') + (hours ? `${hours}:${two(minutes)}` : minutes) + ':' + two((t % 60).toFixed(digits));
}

// The colours of Okabe and Ito, which the colour-blind tell apart. Everything coloured is also named.
const PALETTE = ['#8a94a3', '#e69f00', '#56b4e9', '#0072b2', '#d55e00', '#009e73', '#cc79a7', '#3b3b3b'];
const colour = i => PALETTE[i % PALETTE.length];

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

const CAVEAT = 'Mien measures facial expression, not what a person feels.';
