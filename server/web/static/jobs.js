// Jobs: start one, and watch them all.

import {get, post} from './api.js';
import {button, empty, fill, html, problem, show, table} from './dom.js';
import {count, counted, moment} from './format.js';
import {params} from './place.js';

const isActive = job => job.state === 'queued' || job.state === 'running';
const looks = {succeeded: 'fresh', failed: 'failed', stopped: 'outdated', queued: 'outdated', running: 'running'};

export async function jobs(caller) {
  const list = html('div', {id: 'jobs'}), refusal = html('div'), trouble = html('div');
  const more = button('Show older jobs', () => { limit = 1000; refresh(); });
  let limit = 30, shown, timer;

  const ask = (path, request) => show(refusal, () => post(path, request).then(refresh));
  const stop = job => ask(`jobs/${job.id}/stop`, {});

  async function refresh() {
    let pause = 3000;
    try {
      const {jobs: all} = await get('jobs', {limit});
      // Progress alone leaves the table in place, or a click on Stop could be lost.
      const states = all.map(job => job.id + job.state).join();
      if (shown !== states) draw(list, all, stop);
      shown = states;
      all.filter(isActive).forEach(job => fill(document.getElementById(`result-${job.id}`), result(job)));
      more.hidden = limit === 1000 || all.length < limit;
      if (all.some(isActive)) pause = 500;
      fill(trouble);
    } catch (error) {
      fill(trouble, problem(`This list may be out of date. ${error.message}`));
    }
    clearTimeout(timer);
    timer = setTimeout(refresh, pause);
  }

  await refresh();
  return [html('h1', 'Jobs'), starter(caller, request => ask('jobs', request)), refusal, trouble, list, html('div.bar', more)];
}

function draw(list, all, stop) {
  const focused = document.activeElement.id;
  fill(list, all.length === 0 ? empty('There has been no job that you may see.') : table([
    {head: 'Asked for', kind: 'extra', cell: job => moment(job.created)},
    {head: 'Job', kind: 'prose', cell: task},
    {head: 'State', cell: job => html(`span.state.${looks[job.state]}`, job.state)},
    {head: 'Result', kind: 'prose', cell: job => html('div', {id: `result-${job.id}`}, result(job))},
    {head: 'Took', kind: 'number extra', cell: duration},
    {head: html('span.unseen', 'Stop'), kind: 'number', cell: job => isActive(job) && button('Stop', () => stop(job), {id: `stop-${job.id}`})},
  ], all));
  if (focused) document.getElementById(focused)?.focus({preventScroll: true});
}

function task({rebuild, datasets = ['everything'], from, to, scheduled}) {
  return [`${rebuild ? 'Rebuild' : 'Refresh'} ${datasets.join(', ')}`, html('span.quiet', from && ` from ${from} until ${to}`, scheduled && ' (scheduled)')];
}

function result({state, started, progress: {step, done, total}, partitions_written, rows_read, rows_rejected, error}) {
  if (state === 'running') {
    return [html('progress', {max: total, value: total > 0 && done, 'aria-label': 'Progress'}), total > 0 && ` ${step}: ${count(done)} of ${count(total)}`];
  }
  return [
    started && [`${counted(partitions_written, 'partition')} written, ${counted(rows_read, 'row')} read`, rows_rejected > 0 && html('strong', `, ${count(rows_rejected)} rejected`)],
    error && html('div.wrong', error),
  ];
}

function duration({started, ended}) {
  const seconds = (new Date(ended) - new Date(started)) / 1000;
  return seconds >= 0 && (seconds < 120 ? `${seconds.toFixed(1)} s` : `${Math.round(seconds / 60)} min`);
}

function starter({may_run, may_run_all}, start) {
  function onsubmit(event) {
    event.preventDefault();
    const form = new FormData(event.target);
    start({datasets: form.getAll('dataset').filter(Boolean), from: form.get('from'), to: form.get('to'), rebuild: form.has('rebuild')});
  }
  return html('form.card', {onsubmit},
    html('div.bar',
      html('label', 'Refresh', html('select', {name: 'dataset'},
        may_run_all && html('option', {value: ''}, 'everything'),
        may_run.map(name => html('option', {selected: name === params.get('name')}, name)))),
      html('label', 'from', html('input', {type: 'date', name: 'from'})),
      html('label', 'until', html('input', {type: 'date', name: 'to'})),
      html('label', html('input', {type: 'checkbox', name: 'rebuild'}), 'Rebuild'),
      html('span.actions', html('button.primary', 'Start'))),
    html('p.quiet', 'A job builds what is stale, in the dataset and in what that is built from. The dates are optional, and the second is not included. ',
      'Rebuild needs them, and builds fresh partitions too.'));
}
