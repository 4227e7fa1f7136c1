// Works out how a file's lines divide into fields, from what the server knows and from its first lines.

import {html} from './dom.js';

export class Fields {
  #first;
  #key;

  constructor({path, format}, lines) {
    const [line = ''] = lines;
    this.isText = !lines.some(line => line.includes('\0'));
    this.isQuoted = !format.separator && /\.csv$/i.test(path);
    // A rule's separator may stand only between key and value, or, in a file that was packed, nowhere.
    const separators = [format.separator, '\t', '\x01', ...(this.isQuoted ? [',', ';'] : [])].filter(Boolean);
    this.separator = separators.find(separator => line.includes(separator)) ?? format.separator ?? (this.isQuoted ? ',' : '\t');
    this.#first = this.split(line);
    this.width = Math.max(...lines.map(line => this.split(line).length), 1);
    this.isHeaderCertain = format.header;
    this.#key = `header ${path}`;
    const looksLikeHeader = /\.[ct]sv$/i.test(path) && this.#first.every(field => /^\p{L}/u.test(field));
    this.hasHeader = format.header || (JSON.parse(sessionStorage.getItem(this.#key)) ?? looksLikeHeader);
  }

  // names is empty if there is no header line.
  get names() {
    return this.hasHeader ? this.#first : [];
  }

  split(line) {
    if (!this.isQuoted) return line.split(this.separator);
    const field = new RegExp(`(?:"((?:[^"]|"")*)"|([^${this.separator}]*))${this.separator}`, 'gy');
    return [...(line + this.separator).matchAll(field)].map(([, quoted, bare]) => bare ?? quoted.replaceAll('""', '"'));
  }

  // headerSwitch lets the reader say what the server does not know. The preview and the Qlik script share the answer.
  headerSwitch(onChange) {
    const onchange = event => {
      sessionStorage.setItem(this.#key, this.hasHeader = event.target.checked);
      onChange();
    };
    return !this.isHeaderCertain && html('label', html('input', {type: 'checkbox', checked: this.hasHeader, onchange}), 'The first line names the fields');
  }
}
