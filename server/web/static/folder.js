// Lists a folder. The server filters, sorts and pages, so its size does not matter here.

import {get} from './api.js';
import {button, empty, fill, html, isOff, setOff, show, table} from './dom.js';
import {count, moment, size} from './format.js';
import {address, baseName, isJoined, linkTo, remember} from './place.js';
import {uploader} from './upload.js';

export const pageSize = 200;

const columns = [
  {head: 'Name', kind: 'prose', cell: name},
  {head: 'Size', kind: 'number', cell: entry => !entry.folder && !entry.damage && size(entry.size)},
  {head: 'Stored', kind: 'number', cell: entry => entry.stored_size >= 0 && size(entry.stored_size)},
  {head: 'Changed', kind: 'extra number', cell: entry => moment(entry.modified)},
  {head: html('span.unseen', 'Download'), kind: 'extra number', cell: download},
];

function name(entry) {
  return [
    html(entry.folder ? 'a.name.folder' : 'a.name', {href: linkTo(entry)}, baseName(entry.path)),
    entry.origin && html('span.origin.quiet.extra', isJoined(entry) ? `all of ${baseName(entry.origin)}/` : `from ${baseName(entry.origin)}`),
    entry.damage && html('div.wrong', entry.damage),
  ];
}

export function download({folder, may_read, damage, path}, looks) {
  const name = baseName(path);
  return !folder && may_read && !damage && html('a', {href: address(path), download: name, class: looks, 'aria-label': `Download ${name}`}, 'Download');
}

export function listFolder(folder, choices) {
  const entries = html('div', {id: 'entries'});
  const position = html('span.quiet', {role: 'status'});
  const turn = pages => event => isOff(event.target) || choose({offset: Math.max(choices.offset + pages * pageSize, 0)});
  const [previous, next] = [button('Previous', turn(-1)), button('Next', turn(1))];

  function draw({total, entries: listed}) {
    const end = choices.offset + listed.length, isPaged = listed.length < total;
    fill(position, isPaged && `${count(choices.offset + 1)} to ${count(end)} of ${count(total)}`);
    previous.hidden = next.hidden = !isPaged;
    setOff(previous, choices.offset === 0);
    setOff(next, end >= total);
    return total ? table(columns, listed) : empty(choices.match ? 'No name matches.' : 'There is nothing here for you to see yet.');
  }

  function choose(changes) {
    remember(Object.assign(choices, changes));
    return show(entries, async isCurrent => {
      const {listing} = await get('files', {path: folder.path, limit: pageSize, ...choices});
      return isCurrent() && draw(listing);
    });
  }

  let typing;
  const filter = html('input', {type: 'search', placeholder: 'Filter by name', 'aria-label': 'Filter by name', value: choices.match, oninput() {
    clearTimeout(typing);
    typing = setTimeout(choose, 200, {match: filter.value, offset: 0});
  }});
  const orders = Object.entries({name: 'By name', modified: 'Newest first', size: 'Largest first'});
  const order = html('select', {'aria-label': 'Order', onchange: () => choose({sort: order.value, offset: 0})},
    orders.map(([value, label]) => html('option', {value, selected: value === choices.sort}, label)));
  const adding = folder.listing.may_add ? uploader(folder.path, choose) : {};

  return [
    html('div.bar', filter, order, previous, next, position, html('span.actions', adding.controls)),
    adding.progress,
    fill(entries, draw(folder.listing)),
  ];
}
