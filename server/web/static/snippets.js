// Writes what to paste into other programs. Anyone who can upload chooses the names in it, so each
// is quoted for its language, and one that cannot be is refused. A snippet is {code, hint}, or only the hint.

import {address, baseName, folderLink, join} from './place.js';

const isBareWord = word => /^[\p{L}\p{N}\\/][\p{L}\p{N}\\/@.:_-]*$/u.test(word);
const forShell = word => (/^[\w/@.:-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
const forPowerShell = word => (isBareWord(word) ? word : `'${word.replace(/['‘’‚‛]/g, '$&$&')}'`);
const forCSharp = text => `"${text.replace(/[^ -~]|["\\]/g, c => `\\u${c.charCodeAt(0).toString(16).padStart(4, '0')}`)}"`;

// Qlik expands $(...) even inside quotes, and QlikView cannot escape a closing quote. It gives undefined if no quotes will do.
function forQlik(name) {
  const quotes = ['[]', '""', '``'].find(([, closing]) => !name.includes(closing));
  return quotes && !/\$\(|\p{Cc}|^\s*$/u.test(name) ? quotes[0] + name + quotes[1] : undefined;
}

const notForWindows = {hint: 'Windows cannot open this path: a name in it has one of < > : " \\ | ? * or ends in a dot or a space.'};
const suitsWindows = path => !/[<>:"\\|?*\p{Cc}]|[. ](\/|$)/u.test(join(path));

function uncPath(path) {
  const host = location.hostname.replace(/^\[(.*)\]$/, (_, ipv6) => `${ipv6.replaceAll(':', '-')}.ipv6-literal.net`);
  const server = [host, location.protocol === 'https:' && 'SSL', location.port].filter(Boolean).join('@');
  return `\\\\${join(server, 'DavWWWRoot', path).replaceAll('/', '\\')}`;
}

export function netUse(folder, user) {
  if (!suitsWindows(folder)) return notForWindows;
  const words = [uncPath(folder), user && `/user:${user}`].filter(Boolean);
  return {
    code: `net use S: ${words.map(forPowerShell).join(' ')}`,
    hint: `Run it in ${words.every(isBareWord) ? 'a command prompt or ' : ''}PowerShell. It needs the WebClient service.`,
  };
}

export function davfs2(folder) {
  if (/\p{Cc}/u.test(folder)) return {hint: 'A name in this path has a control character. Mount a folder above it.'};
  // davfs2 does the percent-encoding itself.
  const url = `${location.origin}/${join(folder)}`.replace(/\/?$/, '/');
  return {
    code: `sudo mkdir -p /mnt/seqdav\nsudo mount -t davfs ${forShell(url)} /mnt/seqdav`,
    hint: 'Put “buf_size 64” and “delay_upload 0” in /etc/davfs2/davfs2.conf first.',
  };
}

function httpClient(user) {
  if (!user) return 'using var http = new HttpClient();';
  return `var me = new NetworkCredential(${forCSharp(user)}, Environment.GetEnvironmentVariable("SEQDAV_PASSWORD"));
using var http = new HttpClient(new HttpClientHandler { Credentials = me });`;
}

export function csharpUpload(folder, user) {
  return {hint: 'Uploads a log under a new name. It is stored whole or not at all.', code: `using System.Net;

${httpClient(user)}
var url = ${forCSharp(folderLink(folder))} + Guid.NewGuid() + ".log";
using var log = new StreamContent(File.OpenRead("app.log"));
(await http.PutAsync(url, log)).EnsureSuccessStatusCode();`};
}

export function csharpRead({path}, fields, user) {
  const separator = fields.separator === '\t' ? '"\\t"' : forCSharp(fields.separator);
  const skipHeader = fields.hasHeader ? '\nawait text.ReadLineAsync(); // the names of the fields' : '';
  return {hint: 'Reads the text line by line, and throws if it is cut short.', code: `using System.Net;

${httpClient(user)}
using var text = new StreamReader(await http.GetStreamAsync(${forCSharp(address(path))}));${skipHeader}
while (await text.ReadLineAsync() is string line)
    Console.WriteLine(${fields.isQuoted ? 'line' : `string.Join(" | ", line.Split(${separator}))`});`};
}

function qlikDelimiter(separator) {
  if (separator === '\t') return "'\\t'";
  return /[,;|: ]/.test(separator) ? `'${separator}'` : `\\x${separator.charCodeAt(0).toString(16).padStart(2, '0')}`;
}

function qlikFields(fields) {
  if (!fields.hasHeader) return Array.from({length: fields.width}, (_, i) => `@${i + 1}`).join(', ');
  const names = fields.names.map(forQlik);
  return names.includes(undefined) || new Set(names).size < names.length ? '*' : names.join(', ');
}

// qlik loads one file, or with a wildcard all in its folder that end like it.
export function qlik({path, size}, fields, isWildcard) {
  if (!suitsWindows(path)) return notForWindows;
  const from = forQlik(uncPath(isWildcard ? path.replace(/[^/]*(?=\.[^./]+$)/, '*') : path));
  if (!from) return {hint: 'Qlik would take the $( in this path for a variable. Rename it.'};
  if (!/^[\x01-\x7f]$/.test(fields.separator)) return {hint: 'Qlik needs one ASCII character between fields. Change the rule’s separator.'};
  const options = ['txt', 'utf8', fields.hasHeader ? 'embedded labels' : 'no labels', `delimiter is ${qlikDelimiter(fields.separator)}`,
    fields.isQuoted ? 'msq' : 'no quotes', 'no eof'];
  // Only a report is known to write numbers this way, whatever the reader's region is.
  const numbers = /^reports\/[^_]/.test(path) ? "SET DecimalSep = '.';\nSET ThousandSep = ',';\n" : '';
  return {
    code: `${numbers}LOAD ${qlikFields(fields)}\nFROM ${from}\n(${options.join(', ')});`,
    hint: [
      isWildcard && `The fields are those of ${baseName(path)}, and every file that matches must have the same.`,
      size > 50_000_000 && 'Windows refuses a file of over 50 MB until FileSizeLimitInBytes is raised.',
      'In Qlik Sense, write the path with a lib:// folder connection.',
    ].filter(Boolean).join(' '),
  };
}
