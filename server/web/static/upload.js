// Adds files and folders to a folder.

import {request} from './api.js';
import {button, fill, html} from './dom.js';
import {bytes} from './format.js';
import {address, join} from './place.js';

// put resolves once the request has ended in any way. Only XMLHttpRequest tells of an upload's progress.
function put(xhr, path, file, mayReplace) {
  xhr.open('PUT', address(path));
  if (!mayReplace) xhr.setRequestHeader('If-None-Match', '*');
  xhr.send(file);
  return new Promise(resolve => xhr.addEventListener('loadend', resolve));
}

export function uploader(folder, onChange) {
  const progress = html('ul.uploads', {'aria-live': 'polite'});
  let queue = Promise.resolve(), unfinished = 0;

  function upload(file, line = progress.appendChild(html('li')), mayReplace = false) {
    const xhr = new XMLHttpRequest(), bar = html('progress', {max: file.size, value: 0, 'aria-label': 'Sent'});
    const say = (...words) => fill(line, html('bdi', file.name), html('span.quiet', bytes(file.size)), words);
    let isCancelled = false;
    xhr.upload.addEventListener('progress', event => { bar.value = event.loaded; });
    say(bar, button('Cancel', () => { isCancelled = true; xhr.abort(); say('Cancelled'); }));
    unfinished++;
    queue = queue.then(async () => {
      if (!isCancelled) await put(xhr, join(folder, file.name), file, mayReplace);
      if (xhr.status === 201 || xhr.status === 204) say(html('span.state.fresh', 'Uploaded'));
      else if (xhr.status === 412) say('A file has this name.', button('Replace', () => upload(file, line, true)));
      else if (!isCancelled) say(html('span.wrong', xhr.responseText || 'It was not uploaded: the connection broke, or it is not a file.'));
      if (--unfinished === 0) onChange();
    });
  }

  async function makeFolder() {
    const name = prompt('Name of the new folder');
    if (!name) return;
    await request(address(join(folder, name)), {method: 'MKCOL'})
      .then(() => onChange(), error => progress.append(html('li', html('bdi', name), html('span.wrong', error.message))));
  }

  const uploadAll = files => [...files].forEach(file => upload(file));
  const chooser = html('input', {type: 'file', multiple: true, hidden: true, onchange() { uploadAll(chooser.files); chooser.value = ''; }});
  addEventListener('dragover', event => event.preventDefault());
  addEventListener('drop', event => { event.preventDefault(); uploadAll(event.dataTransfer.files); });
  addEventListener('beforeunload', event => { if (unfinished) event.preventDefault(); });

  return {progress, controls: [chooser, button('New folder', makeFolder), button('Upload', () => chooser.click(), {class: 'primary'})]};
}
