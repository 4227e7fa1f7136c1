// Draws what each dataset is built from, from left to right.

import {html, svg} from './dom.js';
import {datasetLink} from './place.js';
import {inWords, worst} from './states.js';

const [width, height, columnStep, rowStep] = [160, 30, 220, 42];

export function graph(datasets) {
  const nodes = layOut(datasets), all = [...nodes.values()];
  const edges = all.flatMap(node => node.from.map(name => edge(nodes.get(name), node)));
  const extent = {width: Math.max(...all.map(node => node.x)) + width + 2, height: Math.max(...all.map(node => node.y)) + height + 2};
  return html('div.scroll.graph', svg('svg', {...extent, role: 'group', 'aria-label': 'What each dataset is built from'}, edges, all.map(box)));
}

// layOut puts a node one column after all that it is built from, and no higher than the first of them.
function layOut(datasets) {
  const nodes = new Map(), freeRows = [];
  const byName = new Map(datasets.map(dataset => [dataset.name, dataset]));
  function place(name) {
    if (nodes.has(name)) return nodes.get(name);
    const node = {name, from: [], ...byName.get(name)}, inputs = node.from.map(place);
    node.column = Math.max(-1, ...inputs.map(input => input.column)) + 1;
    // Its row is kept free in each column that its edges cross, or they would seem to end at another node.
    const first = Math.min(node.column, ...inputs.map(input => input.column + 1));
    node.row = Math.max(inputs[0]?.row ?? 0, ...freeRows.slice(first, node.column + 1));
    for (let column = first; column <= node.column; column++) freeRows[column] = node.row + 1;
    return nodes.set(name, Object.assign(node, {x: 1 + node.column * columnStep, y: 1 + node.row * rowStep})).get(name);
  }
  datasets.forEach(dataset => place(dataset.name));
  return nodes;
}

// An edge bends in the first gap between columns.
function edge(from, to) {
  const [x, y, bend] = [from.x + width, from.y + height / 2, (columnStep - width) / 2], endY = to.y + height / 2;
  return svg('path', {d: `M${x} ${y}C${x + bend} ${y} ${x + bend} ${endY} ${x + 2 * bend} ${endY}H${to.x}m-6 -4l6 4l-6 4`});
}

// A node with no states is a source, or a dataset that the caller may not know of.
function box({name, x, y, states}) {
  const shape = [
    svg('title', states ? `${name}: ${inWords(states) || 'not built yet'}` : name),
    svg('rect', {x, y, width, height, rx: 6}),
    states && svg('circle', {cx: x + 15, cy: y + height / 2, r: 4.5, class: worst(states)}),
    svg('text', {x: x + (states ? 27 : 12), y: y + height / 2}, name.length > 17 ? `${name.slice(0, 16)}…` : name),
  ];
  return states ? svg('a', {href: datasetLink(name)}, shape) : svg('g', shape);
}
