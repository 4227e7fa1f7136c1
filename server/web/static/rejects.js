// Shows the bad rows of one log at a time.

import {get} from './api.js';
import {empty, html, show} from './dom.js';
import {count, counted} from './format.js';
import {folderLink} from './place.js';
import {preview} from './preview.js';

export async function rejects() {
  const {total, tables} = await get('rejects');
  if (total === 0) return empty('No log that you may read has rejected rows.');
  const rows = html('div');
  const showRows = () => show(rows, async () => preview(await get('files', {path: logs.value})));
  const logs = html('select', {'aria-label': 'Log', onchange: showRows}, tables.map(({source, log, path}) => html('option', {value: path}, `${source}: ${log}`)));
  showRows();
  return [
    html('div.bar', logs, html('span.quiet', `No report counts these rows. They are in ${counted(total, 'log')}.`),
      total > tables.length && html('a', {href: folderLink('reports/_rejects')}, `Browse beyond the newest ${count(tables.length)}`)),
    rows,
  ];
}
