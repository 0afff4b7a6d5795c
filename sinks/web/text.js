// Numbers and times as text.

const CAVEAT = 'Mien measures facial expression, not what a person feels.';
const NONE = '–';

const sum = values => values.reduce((a, b) => a + b, 0);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

const count = n => n.toLocaleString('en');
const plural = (n, word) => `${count(n)} ${word}${n === 1 ? '' : 's'}`;
const fixed = (value, digits, unit = '') => Number.isFinite(value) ? value.toFixed(digits) + unit : NONE;
const percent = (share, digits = 0) => Number.isFinite(share) ? fixed(100 * share, digits, '%') : NONE;

// clock writes a length of time, as 1:02:03.4.
function clock(seconds, digits = 0) {
  const rounded = Number(Math.abs(seconds).toFixed(digits));
  const hours = Math.floor(rounded / 3600);
  const minutes = String(Math.floor(rounded / 60) % 60);
  const rest = (rounded % 60).toFixed(digits).padStart(digits ? digits + 3 : 2, '0');
  const sign = seconds < 0 && rounded ? '−' : '';
  return hours ? `${sign}${hours}:${minutes.padStart(2, '0')}:${rest}` : `${sign}${minutes}:${rest}`;
}

const calendars = new Map();

// dateTime writes a Unix time as 2027-01-31 14:05:09, in a time zone such as Europe/Berlin.
function dateTime(seconds, timeZone) {
  if (!calendars.has(timeZone)) { // Swedish writes dates as ISO 8601 does.
    calendars.set(timeZone, new Intl.DateTimeFormat('sv', {dateStyle: 'short', timeStyle: 'medium', timeZone}));
  }
  return calendars.get(timeZone).format(1000 * seconds);
}
