// Builds elements. A string is always text: nothing here, or anywhere else, parses HTML.

const maker = namespace => (tagAndClasses, ...rest) => {
  const [tag, ...classes] = tagAndClasses.split('.');
  const element = document.createElementNS(namespace, tag);
  if (classes.length) element.classList.add(...classes);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') element.addEventListener(name.replace(/^on/, ''), value);
    else if (isThere(value)) element.setAttribute(name, value === true ? '' : value);
  }
  return fill(element, rest);
};

const isThere = value => value !== false && value !== null && value !== undefined;

// html('a.button', {href}, 'Text', child, [more]) leaves out what is false or missing.
export const html = maker('http://www.w3.org/1999/xhtml');
export const svg = maker('http://www.w3.org/2000/svg');

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(isThere));
  return element;
}

export const problem = text => html('p.problem', {role: 'alert'}, text);
export const empty = text => html('p.empty', text);
export const button = (label, onclick, attributes) => html('button', {type: 'button', onclick, ...attributes}, label);

// A button that is off keeps the focus, which a disabled one would lose.
export const setOff = (control, isOff) => control.setAttribute('aria-disabled', isOff);
export const isOff = control => control.getAttribute('aria-disabled') === 'true';

const latest = new WeakMap();

// show fills an element with what build gives, or with its error. Of calls that overlap, the last counts.
export async function show(element, build) {
  latest.set(element, build);
  element.setAttribute('aria-busy', 'true');
  const isCurrent = () => latest.get(element) === build;
  let content;
  try {
    content = await build(isCurrent);
  } catch (error) {
    content = problem(error.message);
  }
  if (isCurrent()) fill(element, content).removeAttribute('aria-busy');
}

// table takes columns as {head, cell(item), kind}. The kinds are classes: number, extra and prose.
export function table(columns, items) {
  const head = html('tr', columns.map(({head, kind}) => html('th', {scope: 'col', class: kind}, head)));
  const rows = items.map(item => html('tr', columns.map(({cell, kind}) => html('td', {class: kind}, [cell(item)]))));
  return html('div.scroll', html('table', html('thead', head), html('tbody', rows)));
}

const isNumber = text => /^-?\d+(\.\d+)?$/.test(text);

// grid is a table of rows of text.
export function grid(names, rows) {
  const columns = names.map((head, i) => ({
    head, cell: row => row[i], kind: rows.length > 0 && rows.every(row => !row[i] || isNumber(row[i])) && 'number',
  }));
  const element = table(columns, rows);
  element.classList.add('grid');
  return element;
}
