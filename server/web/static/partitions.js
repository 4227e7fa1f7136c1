// Shows the partitions of a day, and the revisions of one of them.

import {get} from './api.js';
import {button, html, show, table} from './dom.js';
import {count, moment, period} from './format.js';
import {fileLink, folderLink} from './place.js';
import {badge, meanings, worst} from './states.js';

export const periodsInDay = {'15m': 96, hour: 24};

// partitionsOf begins with the day's worst partition, and of those the latest.
export function partitionsOf({partitions, every, workbook}, day, api) {
  const details = html('div', {id: 'partition'});
  function choose(chosen) {
    buttons.forEach((control, i) => control.setAttribute('aria-pressed', partitions[i] === chosen));
    show(details, async () => partition(chosen, every, workbook, await get(`${api}/revisions`, {period: chosen.period})));
  }
  const buttons = partitions.map(p => button(p.period.slice(11, 16), () => choose(p), {
    class: `cell ${p.state}`, title: p.state, 'aria-label': `${period(p.period, every)}: ${p.state}`,
  }));
  const worstState = worst(Object.fromEntries(partitions.map(({state}) => [state, 1])));
  choose(partitions.findLast(({state}) => state === worstState));
  return [periodsInDay[every] && html('div.hours', {role: 'group', 'aria-label': `Partitions of ${day}`}, buttons), details];
}

function partition({period: start, path, state, reason, revision: current}, every, isWorkbook, {revisions}) {
  function link({revision, path: folder}) {
    if (isWorkbook) return folderLink(folder);
    return fileLink(`${revision === current ? path : folder}.txt`);
  }
  return [
    html('div.bar', html('h3', period(start, every)), badge(state), html('span.quiet', meanings[state])),
    reason && html('p.note', reason),
    revisions.length > 0 && table([
      {head: 'Revision', cell: r => [r.revision, html('span.quiet', r.revision === current && ' (served)', r.copy_of && ` copy of ${r.copy_of}`)]},
      {head: 'Published', cell: r => moment(r.published)},
      {head: 'Rows in', kind: 'number extra', cell: r => count(r.rows_read)},
      !isWorkbook && {head: 'Rows out', kind: 'number', cell: r => count(r.rows)},
      {head: html('span.unseen', 'Open'), kind: 'number', cell: r => r.path && html('a', {href: link(r)}, 'Open')},
    ].filter(Boolean), revisions),
  ];
}
