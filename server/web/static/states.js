// The states of a partition.

import {html} from './dom.js';
import {count} from './format.js';

// The worst comes first.
export const meanings = {
  failed: 'Its last build failed.',
  frozen: 'It cannot be built again as it was, so it keeps its revision.',
  stale: 'It is due to be built.',
  incomplete: 'Something that it is built from lacks rows, or may.',
  held: 'It has been rolled back, and no job changes it until it is released.',
  outdated: 'Its definition has changed, and it is too old to be rebuilt unasked.',
  fresh: 'Nothing that is known could change it.',
};

// The others take counts of partitions by state.
export const present = states => Object.keys(meanings).filter(state => states[state] > 0);
export const worst = states => present(states)[0];
export const inWords = states => present(states).map(state => `${count(states[state])} ${state}`).join(', ');

export const badge = (state, label = state) => html(`span.state.${state}`, {title: meanings[state]}, label);
export const badges = states => present(states).map(state => badge(state, `${count(states[state])} ${state}`));
