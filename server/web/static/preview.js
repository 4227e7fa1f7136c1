// Shows a file's text as a table, with controls to move through it.

import {button, empty, fill, grid, html, isOff, setOff, show} from './dom.js';
import {Fields} from './fields.js';
import {count} from './format.js';
import {Text} from './text.js';

const mostColumns = 200;

export async function preview(entry) {
  const text = new Text(entry);
  let page = await text.from(0);
  const fields = new Fields(entry, page.lines);
  if (text.size === 0) return empty('This file is empty.');
  if (!fields.isText) return empty('This file is not text. Download it to open it.');

  const rows = html('div.preview'), position = html('span.quiet', {role: 'status'});
  const go = read => show(rows, async isCurrent => {
    const found = await read();
    return isCurrent() && draw(page = found);
  });
  const mover = (label, read) => button(label, event => isOff(event.target) || go(read));
  const back = [mover('First', () => text.from(0)), mover('Previous', () => text.before(page.start))];
  const forth = [mover('Next', () => text.from(page.end)), mover('Last', () => text.before(text.size))];
  const slider = html('input', {type: 'range', max: 1000, 'aria-label': 'Position in the file', onchange() {
    go(() => text.near(Math.floor(text.size * slider.value / slider.max)));
  }});

  function draw({start, end, lines, isCut}) {
    back.forEach(control => setOff(control, start === 0));
    forth.forEach(control => setOff(control, end === text.size));
    // By keyboard, a step that lands on the same line must still count.
    if (document.activeElement !== slider) slider.value = end === text.size ? slider.max : slider.max * start / text.size;
    fill(position, `bytes ${count(start + 1)} to ${count(end)} of ${count(text.size)}`);
    const records = lines.slice(start === 0 && fields.hasHeader ? 1 : 0).map(line => fields.split(line));
    const width = Math.max(fields.names.length, ...records.map(record => record.length));
    return [
      isCut && html('p.note', 'The first row here is only a part of one very long line.'),
      width > mostColumns && html('p.note', `Only ${mostColumns} of ${count(width)} fields are shown.`),
      grid(Array.from({length: Math.min(width, mostColumns)}, (_, i) => fields.names[i] ?? `@${i + 1}`), records),
    ];
  }

  const isPaged = page.end < text.size;
  return [
    html('div.bar', isPaged && [back, forth, slider, position], html('span.actions', fields.headerSwitch(() => go(() => page)))),
    fill(rows, draw(page)),
  ];
}
