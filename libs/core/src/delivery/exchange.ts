import type { Answer } from './answer.js';

const MAX_RESPONSE_HEADER_BYTES = 8 * 1024;

/** Anything shorter turns up in an answer by chance. */
const SHORTEST_SECRET = 8;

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

/** As many as fit, without any custom header's value that the receiver echoed. */
export function keptResponseHeaders(
  { headers }: Pick<Answer, 'headers'>,
  custom: Values | null,
): Header[] | null {
  if (!headers) return null;
  const secrets = Object.values(custom ?? {}).filter(({ length }) => length >= SHORTEST_SECRET);
  const echoes = new Set(
    Object.entries(custom ?? {}).map(([name, value]) => `${name.toLowerCase()}:${value}`),
  );
  const kept: Header[] = [];
  let room = MAX_RESPONSE_HEADER_BYTES;
  for (const [name, values = []] of Object.entries(headers)) {
    for (const value of [values].flat()) {
      const isSecret = echoes.has(`${name}:${value}`) || secrets.some((secret) => value.includes(secret));
      const header: Header = [name, isSecret ? null : value];
      const bytes = Buffer.byteLength(JSON.stringify(header)) + ','.length;
      if (bytes > room) continue;
      room -= bytes;
      kept.push(header);
    }
  }
  return kept;
}
