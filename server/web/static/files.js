// Files: a folder's entries, or a file's text.

import {get} from './api.js';
import {empty, html, problem} from './dom.js';
import {download, listFolder, pageSize} from './folder.js';
import {moment, size} from './format.js';
import {baseName, folderLink, here, isJoined, join, linkTo, params} from './place.js';
import {preview} from './preview.js';

export async function files() {
  const choices = {match: params.get('match'), sort: params.get('sort'), offset: Number(params.get('offset'))};
  const entry = await get('files', {path: here, limit: pageSize, ...choices});
  if (entry.folder) return [trail(entry), listFolder(entry, choices)];
  return [html('div.bar', trail(entry), html('span.actions', download(entry, 'button primary'))), facts(entry), await text(entry)];
}

// trail is a heading that links to each folder above an entry.
export function trail(entry, query) {
  const names = join(entry.path).split('/').filter(Boolean);
  const steps = ['Share', ...names].map((name, depth) =>
    depth < names.length ? [html('a', {href: folderLink(join(...names.slice(0, depth)), query)}, name), html('span.quiet', ' / ')] : html('bdi', name));
  return html('h1.trail', steps);
}

function facts(entry) {
  const folder = isJoined(entry);
  const origin = entry.origin && html('a', {href: linkTo({path: entry.origin, folder})}, baseName(entry.origin), folder && '/');
  return html('p.facts',
    !entry.damage && html('span', size(entry.size), origin && ' of text'),
    origin && html('span', size(entry.stored_size ?? 0), folder ? ' stored in ' : ' stored as ', origin),
    html('span', 'changed ', moment(entry.modified)));
}

function text(entry) {
  if (entry.damage) return problem(`This file cannot be read: ${entry.damage}`);
  if (!entry.may_read) return empty('You may add to this file, but not read it.');
  return preview(entry).catch(error => problem(error.message));
}
