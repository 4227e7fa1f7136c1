// The address says what is shown: its path is a folder of the share, and its query has the rest.

export const params = new URLSearchParams(location.search);

export const join = (...names) => names.filter(name => name && name !== '.').join('/');
export const baseName = path => path.split('/').at(-1);
export const parentOf = path => path.split('/').slice(0, -1).join('/');

// isJoined reports whether an entry is the view of all that is in a folder.
export const isJoined = entry => entry.path === `${entry.origin}.txt`;

const folder = join(...decodeURIComponent(location.pathname).split('/'));

// here is the file or folder that Files and Connect are about.
export const here = join(folder, params.get('file'));

export function withQuery(address, query) {
  const given = new URLSearchParams(Object.entries(query).filter(([, value]) => value));
  return given.size ? `${address}?${given}` : address;
}

// address is where the share serves a path. It has the origin, or a password in the page's own would be refused.
export const address = path => `${location.origin}/${join(path).split('/').map(encodeURIComponent).join('/')}`;

export const folderLink = (path, query = {}) => withQuery(address(path).replace(/\/?$/, '/'), query);
export const fileLink = (path, query = {}) => folderLink(parentOf(path), {file: baseName(path), ...query});
export const linkTo = (entry, query) => (entry.folder ? folderLink : fileLink)(entry.path, query);
export const datasetLink = name => folderLink('', {part: 'datasets', name});

// remember puts choices in the address, for a reload, the back button and a bookmark.
export function remember(choices) {
  for (const [name, value] of Object.entries(choices)) params.set(name, value ?? '');
  history.replaceState(null, '', withQuery(location.pathname, Object.fromEntries(params)));
}
