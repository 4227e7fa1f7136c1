// Draws rows over time. Bars stand at their time, so a period with no partition leaves a gap.

import {html, svg} from './dom.js';
import {count, counted} from './format.js';

const inDays = start => Date.parse(start.length > 10 ? `${start.replace(' ', 'T')}Z` : start) / 86_400_000;

// chart takes bars as {start, rows, state, choose}, oldest first, and the days that each lasts.
export function chart(bars, barDays) {
  const [first, last] = [bars[0].start, bars.at(-1).start];
  const span = inDays(last) - inDays(first) + barDays, most = Math.max(...bars.map(bar => bar.rows));
  const gap = span / barDays < 200 ? 0.15 * barDays : 0;
  const rects = bars.map(({start, rows, state, choose}) => {
    const height = Math.max(100 * rows / (most || 1), 2); // or a failed partition would not show
    const place = {x: inDays(start) - inDays(first) + gap / 2, width: barDays - gap, y: 100 - height, height};
    return svg('rect', {...place, class: state, onclick: choose}, svg('title', `${start}: ${counted(rows, 'row')}, ${state}`));
  });
  const label = `Rows from ${first} to ${last}, at most ${count(most)}`;
  const figure = html('figure.chart',
    html('div.scale.quiet', html('span', count(most)), html('span', 0)),
    svg('svg', {viewBox: `0 0 ${span} 100`, preserveAspectRatio: 'none', role: 'img', 'aria-label': label}, rects),
    html('figcaption.quiet', html('span', first), last !== first && html('span', last)));
  figure.style.maxWidth = `${10 + 4 * span / barDays}rem`;
  return figure;
}
