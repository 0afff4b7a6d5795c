// The series that series.go packs.

const UNKNOWN = -999;

// varints returns the signed numbers in base64. Times are too large for JavaScript's operators on bits.
function varints(base64) {
  const bytes = atob(base64);
  const numbers = [];
  for (let i = 0, number = 0, weight = 1; i < bytes.length; i++) {
    const byte = bytes.charCodeAt(i);
    number += (byte & 127) * weight;
    weight *= 128;
    if (byte < 128) {
      numbers.push(number % 2 ? -(number + 1) / 2 : number / 2);
      [number, weight] = [0, 1];
    }
  }
  return numbers;
}

// unpack returns the xs, ends and frames of a series' bins, and its values by name.
function unpack(base64, names) {
  const changes = varints(base64);
  const scales = [1000, 1000, 1, ...names.map(name => data.scales[data.values.indexOf(name)])];
  const [xs, ends, frames, ...values] = scales.map((scale, column) => {
    let number = 0;
    return Array.from({length: changes.length / scales.length}, (_, row) => {
      number += changes[row * scales.length + column];
      return number === UNKNOWN ? NaN : number / scale;
    });
  });
  return {xs, ends, frames, values: Object.fromEntries(names.map((name, i) => [name, values[i]]))};
}

const PROBABILITIES = data.labels.map(label => 'p_' + label);

// A series is unpacked when it is first needed.
const seriesOfPerson = person => person.unpacked ??= unpack(person.series, data.values);
const seriesOfStream = stream => stream.unpacked ??= unpack(stream.series, PROBABILITIES);

// likeliest returns the index of the greatest of some probabilities, or −1 if they are not known.
const likeliest = probabilities => probabilities.indexOf(Math.max(...probabilities));

// expressionLanes returns a chart's series for the labels. valuesOf takes a label's index.
const expressionLanes = valuesOf => data.labels.map((name, i) => ({name, colour: colour(i), values: valuesOf(i)}));

// Expression names a label beside its colour.
const Expression = ({label}) => html`<i class="swatch" style=${{background: colour(label)}} />${data.labels[label]}`;

const Portrait = ({of}) => of?.photo && html`<img class="portrait" alt="" src=${'data:image/jpeg;base64,' + of.photo} />`;

// measure is a table's column that sorts by what it shows.
const measure = (head, key, show = count) => ({head, key, cell: row => key(row) == null ? NONE : show(key(row))});
