// Shows the part that the address names, and links to the others that the caller has a use for.

import {get} from './api.js';
import {connect} from './connect.js';
import {datasets} from './datasets.js';
import {fill, html, show} from './dom.js';
import {files} from './files.js';
import {jobs} from './jobs.js';
import {baseName, here, params, withQuery} from './place.js';
import {query} from './query.js';

const parts = [
  {name: '', title: 'Files', build: files, isFor: () => true},
  {name: 'connect', title: 'Connect', build: connect, isFor: () => true},
  {name: 'datasets', title: 'Datasets', build: datasets, isFor: caller => caller.datasets.length > 0},
  {name: 'jobs', title: 'Jobs', build: jobs, isFor: caller => caller.may_run_all || caller.may_run.length > 0},
  {name: 'query', title: 'Query', build: query, isFor: caller => caller.tables.length > 0},
];

const current = parts.find(part => part.name === params.get('part')) ?? parts[0];
const isAboutHere = part => part.build === files || part.build === connect;

// Each link keeps the file or folder, so that Files and Connect come back to it.
function tab(part) {
  const href = withQuery(location.origin + location.pathname, {file: params.get('file'), part: part.name});
  return html('a', {href, 'aria-current': part === current && 'page'}, part.title);
}

document.title = [isAboutHere(current) ? baseName(here) : params.get('name'), current.title, 'seqdav'].filter(Boolean).join(' · ');

show(document.querySelector('main'), async () => {
  const caller = await get('caller');
  fill(document.querySelector('header nav'), parts.filter(part => part.isFor(caller)).map(tab));
  fill(document.querySelector('#caller'), caller.name);
  if (!current.isFor(caller)) throw new Error(`There is nothing for you under ${current.title}.`);
  return current.build(caller);
});
