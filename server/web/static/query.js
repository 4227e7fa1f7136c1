// Query: run SQL, look at the first rows, and download them all.

import {post} from './api.js';
import {button, empty, fill, grid, html, show} from './dom.js';
import {count, counted} from './format.js';

const mostShown = 500;

// resultOf yields a result's columns and warnings, and then its rows in batches. It reads JSON even for a download,
// since that has an end to wait for: a proxy can make text that broke off look whole.
async function* resultOf(sql, signal) {
  const reader = (await post('query', {sql}, signal)).body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = '', hasBegun = false; ;) {
    const {value, done} = await reader.read().catch(() => ({done: true}));
    if (done) throw new Error('The result broke off before its end, so none of it is kept. Run the query again.');
    const lines = (rest + value).split('\n');
    rest = lines.pop();
    if (!hasBegun && lines.length > 0) {
      hasBegun = true;
      yield JSON.parse(`${lines.shift()}]}`);
    }
    const hasEnded = lines.at(-1) === ']}' && lines.pop();
    if (lines.length > 0) yield JSON.parse(`[${lines.join('').replace(/,$/, '')}]`);
    if (hasEnded) return;
  }
}

const notes = warnings => warnings.map(warning => html('p.note', `Not counted: ${warning}`));

async function firstRows(sql, signal) {
  const result = resultOf(sql, signal), {columns, warnings} = (await result.next()).value;
  let rows = [];
  for await (const batch of result) {
    if ((rows = rows.concat(batch)).length > mostShown) break;
  }
  return [
    notes(warnings),
    html('p', {role: 'status'}, rows.length > mostShown ? `The first ${count(mostShown)} rows. There are more, which a download includes.` : counted(rows.length, 'row')),
    grid(columns.map(column => column.name), rows.slice(0, mostShown)),
  ];
}

// download saves nothing until it has all.
async function download(sql, signal, onProgress) {
  const result = resultOf(sql, signal), {columns, warnings} = (await result.next()).value;
  const asText = rows => new Blob(rows.map(row => `${row.map(value => value?.replace(/\r\n|[\t\r\n]/g, ' ')).join('\t')}\n`));
  const parts = [asText([columns.map(column => column.name)])];
  let total = 0;
  for await (const batch of result) {
    parts.push(asText(batch));
    onProgress(total += batch.length);
  }
  const link = html('a', {href: URL.createObjectURL(new Blob(parts)), download: warnings.length ? 'query-incomplete.tsv' : 'query.tsv'});
  link.click();
  setTimeout(URL.revokeObjectURL, 60_000, link.href);
  return [notes(warnings), html('p', {role: 'status'}, `All ${counted(total, 'row')} went to your browser’s downloads as ${link.download}.`)];
}

export function query({tables}) {
  const example = table => `select * from ${table} limit 100`;
  const output = html('div', {id: 'result'}, empty('The result will be here.'));
  const editor = html('textarea', {rows: 6, spellcheck: 'false', 'aria-label': 'SQL', onkeydown(event) {
    if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) run(firstRows);
  }}, sessionStorage.getItem('sql') ?? example(tables[0]));
  let running;

  function run(use) {
    running?.abort();
    const mine = running = new AbortController(), progress = html('span', 'Running…');
    sessionStorage.setItem('sql', editor.value);
    fill(output, html('div.bar', html('progress', {'aria-label': 'Running'}), progress, button('Cancel', () => mine.abort())));
    show(output, () => use(editor.value, mine.signal, rows => fill(progress, `${counted(rows, 'row')} so far…`))
      .catch(error => (mine.signal.aborted ? empty('Cancelled.') : Promise.reject(error)))
      .finally(() => mine.abort())); // or a result that is left unread would keep others' queries waiting
  }

  function tryTable(table) {
    editor.value = example(table);
    run(firstRows);
  }

  return [
    html('h1', 'Query'),
    html('div.bar', html('span.quiet', 'Try a table:'), tables.map(table => button(table, () => tryTable(table), {class: 'small'}))),
    editor,
    html('div.bar', button('Run', () => run(firstRows), {class: 'primary'}), button('Download the result', () => run(download)),
      html('span.quiet', 'One SELECT in DuckDB’s SQL. Ctrl+Enter runs it.')),
    output,
  ];
}
