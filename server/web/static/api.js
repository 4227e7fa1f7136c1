// Asks the server. A refusal is thrown, in the server's own words.

import {withQuery} from './place.js';

const base = `${location.origin}/-/api/v1/`;

export async function request(address, options) {
  const reply = await fetch(address, {cache: 'no-store', ...options}).catch(() => { throw new Error('The connection to the server broke. Try again.'); });
  if (reply.ok) return reply;
  const isJSON = reply.headers.get('Content-Type') === 'application/json';
  throw new Error((isJSON ? (await reply.json()).error : await reply.text()) || `The server answered ${reply.status}.`);
}

export const get = async (path, query = {}) => (await request(withQuery(base + path, query))).json();

export const post = (path, body, signal) =>
  request(base + path, {method: 'POST', headers: {'Content-Type': 'application/json'}, body: JSON.stringify(body), signal});
