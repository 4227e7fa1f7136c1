// One dataset: its days, the partitions of a day, and the revisions of a partition.

import {get} from './api.js';
import {calendar} from './calendar.js';
import {chart} from './chart.js';
import {button, empty, html, problem, show, table} from './dom.js';
import {count, counted, moment, period} from './format.js';
import {datasetLink, fileLink, folderLink, params, remember} from './place.js';
import {badge, meanings, present, worst} from './states.js';

const periodsInDay = {'15m': 96, hour: 24};

export async function dataset(name, caller) {
  const api = `datasets/${encodeURIComponent(name)}`;
  const {days} = await get(`${api}/days`);
  const firstDay = days.find(({day}) => day === params.get('day'))?.day ?? days.at(-1)?.day;
  const about = await get(api, {day: firstDay});
  if (!firstDay) return [heading(about, caller), empty('No partition has been built yet.')];

  const dayPanel = html('section', {id: 'day'});
  const month = calendar(days, day => show(dayPanel, async () => partitionsOf(await get(api, {day}), day, api)));
  month.mark(firstDay);
  show(dayPanel, () => partitionsOf(about, firstDay, api));

  // Each press goes one day further back among those that have the state.
  function findState(state) {
    const having = days.filter(({states}) => states[state]);
    month.choose((having.findLast(({day}) => day < params.get('day')) ?? having.at(-1)).day);
  }
  const finders = present(about.states).map(state =>
    button(badge(state, `${count(about.states[state])} ${state}`), () => findState(state), {title: `Go to a day with a ${state} partition`}));
  const byDay = days.length > 1 || !periodsInDay[about.every];
  const bars = byDay
    ? days.map(({day, rows, states}) => ({start: day, rows, state: worst(states), choose: () => month.choose(day)}))
    : about.partitions.map(({period: start, rows, state}) => ({start: period(start, about.every), rows, state}));
  const barDays = {week: 7, month: 28}[about.every] ?? (byDay ? 1 : 1 / periodsInDay[about.every]);

  return [
    heading(about, caller),
    html('h2', `Rows per ${byDay && periodsInDay[about.every] ? 'day' : about.every}`), chart(bars, barDays),
    html('div.bar', html('h2', 'Partitions'), finders),
    html('div.columns', month.element, dayPanel),
  ];
}

function heading({name, path, from, every, workbook, published, deadline}, caller) {
  const input = name => (caller.datasets.includes(name) ? html('a', {href: datasetLink(name)}, name) : name);
  return [
    html('div.bar', html('h1.trail', html('a', {href: datasetLink()}, 'Datasets'), html('span.quiet', ' / '), name), html('span.actions',
      caller.may_run.includes(name) && html('a.button', {href: folderLink('', {part: 'jobs', name})}, 'Start a job'),
      published && caller.tables.includes(name) && html('a.button.primary', {href: fileLink(`${path}.txt`)}, 'Open the report'))),
    html('p.facts',
      html('span', `${workbook ? 'Excel files' : 'A partition'} for every ${every}`),
      html('span', 'built from ', from.map((name, i) => [i > 0 && ', ', input(name)])),
      published && html('span', 'last published ', moment(published))),
    deadline?.missed && problem(`It has missed its deadline: ${deadline.reason}`),
  ];
}

// partitionsOf begins with the day's worst partition, and of those the latest.
function partitionsOf({partitions, every, workbook}, day, api) {
  const details = html('div', {id: 'partition'});
  function choose(chosen) {
    buttons.forEach((control, i) => control.setAttribute('aria-pressed', partitions[i] === chosen));
    show(details, async () => partition(chosen, every, workbook, await get(`${api}/revisions`, {period: chosen.period})));
  }
  const buttons = partitions.map(p => button(p.period.slice(11, 16), () => choose(p), {
    class: `cell ${p.state}`, title: `${p.state}, ${counted(p.rows, 'row')}`, 'aria-label': `${period(p.period, every)}: ${p.state}`,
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
      {head: 'Rows out', kind: 'number', cell: r => count(r.rows)},
      {head: html('span.unseen', 'Open'), kind: 'number', cell: r => r.path && html('a', {href: link(r)}, 'Open')},
    ], revisions),
  ];
}
