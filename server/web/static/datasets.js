// Datasets: how they all stand, and what each is built from.

import {get} from './api.js';
import {dataset} from './dataset.js';
import {html, show, table} from './dom.js';
import {moment, period} from './format.js';
import {graph} from './graph.js';
import {datasetLink, params} from './place.js';
import {rejects} from './rejects.js';
import {badges} from './states.js';

const columns = [
  {head: 'Name', cell: ({name}) => html('a', {href: datasetLink(name)}, name)},
  {head: 'Partitions', kind: 'prose', cell: ({states, published, deadline}) => [
    badges(states), !published && html('span.quiet', 'not built yet'), deadline?.missed && html('div.wrong', `Late: ${deadline.reason}`),
  ]},
  {head: 'Built from', kind: 'extra', cell: ({from}) => from.join(', ')},
  {head: 'Every', kind: 'extra', cell: ({every}) => every},
  {head: 'Newest period', kind: 'extra', cell: ({newest_period, every}) => newest_period && period(newest_period, every)},
  {head: 'Last published', kind: 'extra', cell: ({published}) => moment(published)},
];

export async function datasets(caller) {
  if (params.get('name')) return dataset(params.get('name'), caller);
  const {datasets: all} = await get('datasets'), badRows = html('div', {id: 'rejects'});
  show(badRows, rejects);
  return [html('h1', 'Datasets'), graph(all), table(columns, all), html('h2', 'Rejected rows'), badRows];
}
