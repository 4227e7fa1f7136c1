// Connect: how to reach this file or folder from Windows, Linux, C# and Qlik.

import {get} from './api.js';
import {button, fill, html} from './dom.js';
import {Fields} from './fields.js';
import {trail} from './files.js';
import {baseName, here, parentOf} from './place.js';
import {csharpRead, csharpUpload, davfs2, netUse, qlik} from './snippets.js';
import {Text} from './text.js';

export async function connect({name: user}) {
  const entry = await get('files', {path: here, limit: 200});
  const folder = entry.folder ? entry.path : parentOf(entry.path);
  const file = entry.folder ? await sampleOf(entry) : entry;
  const {fields, hint} = await fieldsOf(file).then(fields => ({fields}), error => ({hint: error.message}));
  const isWildcard = entry.folder && file?.origin !== entry.path;
  const readers = html('div');
  const draw = () => fill(readers,
    card('C#', entry.listing?.may_add ? csharpUpload(folder, user) : fields ? csharpRead(file, fields, user) : {hint}),
    card('Qlik', fields ? qlik(file, fields, isWildcard) : {hint}));
  const headerSwitch = fields?.headerSwitch(draw);
  return [
    trail(entry, {part: 'connect'}),
    card('Windows drive', netUse(folder, user)),
    card('Linux mount', davfs2(folder)),
    headerSwitch && html('div.bar', html('span.quiet', 'In ', html('bdi', baseName(file.path)), ':'), headerSwitch),
    draw(),
  ];
}

// sampleOf prefers the view that joins a folder, since a wildcard would count a partition's revisions twice.
async function sampleOf({path, listing}) {
  if (path === 'reports') return undefined; // its files are different datasets
  const beside = path === '.' ? [] : (await get('files', {path: parentOf(path), match: `${baseName(path)}.txt`})).listing.entries;
  const isRevision = entry => /^reports\/.*\/r\d{6,}\.txt$/.test(entry.path);
  const isSample = entry => !entry.folder && entry.may_read && entry.size > 0 && /^[^_.].*\.\w+$/.test(baseName(entry.path)) && !isRevision(entry);
  const sample = beside.find(entry => entry.origin === path && entry.may_read) ?? listing.entries.find(isSample);
  return sample && get('files', {path: sample.path});
}

async function fieldsOf(file) {
  const fields = file?.may_read && new Fields(file, (await new Text(file).from(0)).lines);
  if (!fields?.isText) throw new Error('For this, first open a text file or a folder of them under Files.');
  return fields;
}

function card(title, {code, hint}) {
  const block = code && html('pre', code);
  const copy = button('Copy', async () => {
    getSelection().selectAllChildren(block);
    // Over plain http, a page has no navigator.clipboard.
    const isCopied = await navigator.clipboard?.writeText(code).then(() => true, () => false) || document.execCommand('copy');
    fill(copy, isCopied ? 'Copied' : 'Press Ctrl+C');
    setTimeout(fill, 3000, copy, 'Copy');
  }, {'aria-live': 'polite'});
  return html('section.card', {'aria-label': title}, html('div.bar', html('h2', title), html('span.actions', code && copy)), block, html('p.quiet', hint));
}
