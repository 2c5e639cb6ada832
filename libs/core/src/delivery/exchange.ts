import type { Answer } from './answer.js';

const MAX_RESPONSE_HEADER_BYTES = 8 * 1024;

/** Anything shorter turns up in a response by chance, and so is not masked. */
export const SHORTEST_SECRET = 8;

/** Each costs a search of every answer. Whole values come first, and always fit. */
const MAX_ECHOES = 100;

/** These separate a token from its scheme, as in "Bearer …", and a cookie from its name. */
const SEPARATORS = /[\s,;="]+/;

/** The value is null where it is secret. */
export type Header = [name: string, value: string | null];

/** The headers of one attempt, both ways. */
export interface Exchange {
  request: Header[];
  /** Null if there was no answer. */
  response: Header[] | null;
}

type Values = Record<string, string>;

export function maskCustom(sent: Values, custom: Values | null): Header[] {
  return Object.entries(sent).map(([name, value]) => [
    name,
    custom && Object.hasOwn(custom, name) ? null : value,
  ]);
}

/** What would give away a custom header in an answer: its value or a word of it, also escaped for JSON or a URL. */
export function echoesOf(custom: Values | null): string[] {
  const values = Object.values(custom ?? {});
  const spellings = [...values, ...values.flatMap((value) => value.split(SEPARATORS))]
    .filter(({ length }) => length >= SHORTEST_SECRET)
    .flatMap((secret) => {
      const json = JSON.stringify(secret).slice(1, -1);
      return [secret, json, json.replaceAll('/', '\\/'), encodeURIComponent(secret)];
    });
  return [...new Set(spellings)].slice(0, MAX_ECHOES);
}

/** Puts asterisks over each echo in the excerpt. */
export function maskExcerpt(answer: Answer, echoes: string[]): Answer {
  const { excerpt, truncated } = answer;
  if (!excerpt || echoes.length === 0) return answer;
  // The search is in the original, since masking one echo could hide another that overlaps it.
  const masked = Buffer.from(excerpt);
  for (const echo of echoes) {
    const bytes = Buffer.byteLength(echo);
    for (let at = excerpt.indexOf(echo); at >= 0; at = excerpt.indexOf(echo, at + bytes)) {
      masked.fill('*', at, at + bytes);
    }
    // The excerpt may end in the middle of one.
    const cutAt = truncated ? excerpt.indexOf(echo.slice(0, SHORTEST_SECRET), 1 - bytes) : -1;
    if (cutAt >= 0) masked.fill('*', cutAt);
  }
  return { ...answer, excerpt: masked };
}

/** As many as fit, without any custom header's value that the receiver echoed. */
export function keptResponseHeaders(
  { headers }: Pick<Answer, 'headers'>,
  custom: Values | null,
  echoes: string[],
): Header[] | null {
  if (!headers) return null;
  const sent = new Set(Object.entries(custom ?? {}).map(([name, value]) => `${name.toLowerCase()}:${value}`));
  const kept: Header[] = [];
  let room = MAX_RESPONSE_HEADER_BYTES;
  for (const [name, values = []] of Object.entries(headers)) {
    for (const value of [values].flat()) {
      // An answer can have thousands of headers, and each is searched for every echo.
      if (name.length + '["",""],'.length > room) continue;
      const isSecret = sent.has(`${name}:${value}`) || echoes.some((echo) => value.includes(echo));
      const header: Header = [name, isSecret ? null : value];
      const bytes = Buffer.byteLength(JSON.stringify(header)) + ','.length;
      if (bytes > room) continue;
      room -= bytes;
      kept.push(header);
    }
  }
  return kept;
}
