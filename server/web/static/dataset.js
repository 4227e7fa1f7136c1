// One dataset: its rows over time, and a calendar of its partitions.

import {get} from './api.js';
import {calendar} from './calendar.js';
import {chart} from './chart.js';
import {button, empty, html, problem, show} from './dom.js';
import {count, moment, period} from './format.js';
import {partitionsOf, periodsInDay} from './partitions.js';
import {datasetLink, fileLink, folderLink, params} from './place.js';
import {badge, present, worst} from './states.js';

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

  return [
    heading(about, caller),
    !about.workbook && rowsOverTime(about, days, month.choose),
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

// rowsOverTime goes by day, unless there is only one and it has periods within it.
function rowsOverTime({every, partitions}, days, chooseDay) {
  if (days.length === 1 && periodsInDay[every]) {
    const bars = partitions.map(({period: start, rows, state}) => ({start: period(start, every), rows, state}));
    return [html('h2', `Rows per ${every}`), chart(bars, 1 / periodsInDay[every])];
  }
  const bars = days.map(({day, rows, states}) => ({start: day, rows, state: worst(states), choose: () => chooseDay(day)}));
  return [html('h2', `Rows per ${periodsInDay[every] ? 'day' : every}`), chart(bars, {week: 7, month: 28, year: 365}[every] ?? 1)];
}
