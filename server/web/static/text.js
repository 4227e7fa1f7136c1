// Reads a file a page of lines at a time, by byte ranges, so that its size does not matter.

import {request} from './api.js';
import {address} from './place.js';

const linesInPage = 100;
const bytesAtOnce = 256 * 1024;
const lineFeed = 10;

export class Text {
  #version;

  constructor({path, size}) {
    this.path = path;
    this.size = size;
  }

  // from returns the page that begins at start. A page is {start, end, lines, isCut}.
  async from(start) {
    if (start === 0) return this.#page(0, await this.#read(0, bytesAtOnce));
    const bytes = await this.#read(start - 1, start + bytesAtOnce);
    return this.#page(start, bytes.subarray(1), bytes[0] !== lineFeed);
  }

  // near begins with the first whole line at offset or after it.
  async near(offset) {
    if (offset === 0) return this.from(0);
    const bytes = await this.#read(offset - 1, offset + bytesAtOnce), skipped = bytes.indexOf(lineFeed) + 1;
    if (offset - 1 + skipped === this.size) return this.before(this.size);
    return this.#page(offset - 1 + skipped, bytes.subarray(skipped));
  }

  async before(end) {
    const start = Math.max(end - bytesAtOnce, 0), bytes = await this.#read(start, end);
    const starts = [...(start === 0 ? [0] : []), ...lineEnds(bytes.subarray(0, -1))];
    const skipped = starts.at(-linesInPage) ?? starts[0] ?? 0;
    return this.#page(start + skipped, bytes.subarray(skipped), starts.length === 0);
  }

  #page(start, bytes, beginsMidLine = false) {
    const ends = lineEnds(bytes);
    if (start + bytes.length === this.size && bytes.at(-1) !== lineFeed) ends.push(bytes.length);
    const length = ends[linesInPage - 1] ?? ends.at(-1) ?? bytes.length;
    const lines = new TextDecoder().decode(bytes.subarray(0, length)).replace(/\r?\n$/, '').split(/\r?\n/);
    return {start, end: start + length, lines: length ? lines : [], isCut: beginsMidLine || ends.length === 0};
  }

  async #read(start, end) {
    if (start >= this.size) return new Uint8Array();
    const reply = await request(address(this.path), {headers: {Range: `bytes=${start}-${end - 1}`}});
    const version = reply.headers.get('ETag');
    if (reply.status !== 206 || version !== (this.#version ??= version)) {
      reply.body.cancel();
      throw new Error('The file has changed since you opened it. Reload the page.');
    }
    this.size = Number(reply.headers.get('Content-Range').split('/')[1]);
    const bytes = await reply.arrayBuffer().catch(() => null);
    if (bytes?.byteLength !== Math.min(end, this.size) - start) throw new Error('The text broke off. The file may be damaged here.');
    return new Uint8Array(bytes);
  }
}

function lineEnds(bytes) {
  const ends = [];
  for (let at = -1; (at = bytes.indexOf(lineFeed, at + 1)) >= 0;) ends.push(at + 1);
  return ends;
}
