// Shows a month at a time. A day has the colour and the mark of its worst partition.

import {button, fill, html} from './dom.js';
import {remember} from './place.js';
import {inWords, worst} from './states.js';

const monthName = month => new Date(month).toLocaleString('en', {month: 'long', year: 'numeric', timeZone: 'UTC'});

export function calendar(days, onChoose) {
  const byDate = new Map(days.map(day => [day.day, day]));
  const months = [...new Set(days.map(({day}) => day.slice(0, 7)))];
  const sheet = html('div.month', {role: 'group', 'aria-label': 'Days'});
  const picker = html('select', {'aria-label': 'Month', onchange: () => turn(0)}, months.map(value => html('option', {value}, monthName(value))));

  function turn(step) {
    const month = months[picker.selectedIndex + step];
    if (month) choose(days.findLast(({day}) => day.startsWith(month)).day);
  }

  function cell(date, number) {
    const day = byDate.get(date);
    if (!day) return html('span.quiet', number);
    const label = `${date}: ${inWords(day.states)}`;
    return button(number, () => choose(date), {class: `cell ${worst(day.states)}`, value: date, title: label, 'aria-label': label});
  }

  function draw(month) {
    const first = new Date(month), length = new Date(Date.UTC(first.getUTCFullYear(), first.getUTCMonth() + 1, 0)).getUTCDate();
    sheet.dataset.month = picker.value = month;
    fill(sheet,
      ['Mo', 'Tu', 'We', 'Th', 'Fr', 'Sa', 'Su'].map(name => html('span.quiet', name)),
      Array.from({length: (first.getUTCDay() + 6) % 7}, () => html('span')),
      Array.from({length}, (_, i) => cell(`${month}-${String(i + 1).padStart(2, '0')}`, i + 1)));
  }

  function mark(date) {
    if (!date.startsWith(sheet.dataset.month)) draw(date.slice(0, 7));
    sheet.querySelectorAll('button').forEach(control => control.setAttribute('aria-pressed', control.value === date));
    remember({day: date});
  }

  function choose(date) {
    mark(date);
    onChoose(date);
  }

  const arrow = (label, name, step) => months.length > 1 && button(label, () => turn(step), {'aria-label': name});
  return {mark, choose, element: html('section.calendar', html('div.bar', arrow('‹', 'Earlier month', -1), picker, arrow('›', 'Later month', 1)), sheet)};
}
