interface Request {
  url: string;
  headers: { name: string; value: string }[];
  body: string;
}

/** curl sets these itself. */
const AUTOMATIC = /^(host|content-length|connection)$/i;

function quote(word: string): string {
  return `'${word.replaceAll("'", `'\\''`)}'`;
}

/** A terminal acts on pasted control characters before the shell sees any quotes, so they go as escapes. */
function escapeForPrintf(text: string): string {
  const octal = (byte: number): string => `\\0${byte.toString(8).padStart(3, '0')}`;
  return text
    .replaceAll('\\', '\\\\')
    .replace(/\p{Cc}/gu, (control) => Array.from(new TextEncoder().encode(control), octal).join(''));
}

/** For a POSIX shell. The body is piped in, since one argument holds only 128 kB. */
export function curlCommand({ url, headers, body }: Request): string {
  return [
    `printf %b ${quote(escapeForPrintf(body))} | curl --include --globoff --data-binary @-`,
    ...headers
      .filter(({ name }) => !AUTOMATIC.test(name))
      .map(({ name, value }) => `-H ${quote(value === '' ? `${name};` : `${name}: ${value}`)}`),
    `--url ${quote(new URL(url).href)}`,
  ].join(' \\\n  ');
}
