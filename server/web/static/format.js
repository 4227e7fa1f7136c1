// Writes numbers and times.

import {html} from './dom.js';

export const count = number => number.toLocaleString('en');
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? '' : 's'}`;

export function bytes(size) {
  const power = Math.min(Math.floor(Math.log10(Math.max(size, 1) / 0.9995) / 3), 4);
  return power ? `${(size / 1000 ** power).toPrecision(3)} ${' kMGT'[power]}B` : `${size} B`;
}

export const size = exact => html('span', {title: counted(exact, 'byte')}, bytes(exact));

// moment is on the browser's clock. Swedish dates are those of ISO 8601.
export function moment(iso) {
  const date = new Date(iso);
  return date > 0 && html('time', {datetime: iso, title: date.toString()}, date.toLocaleString('sv'));
}

// A period is on the configured clock, and so is never converted.
export const period = (start, every) => start.slice(0, {'15m': 16, hour: 16, month: 7, year: 4}[every] ?? 10);
