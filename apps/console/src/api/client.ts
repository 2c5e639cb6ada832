import { AdminClient } from '@hookline/sdk';
import { currentKey } from '../session/key-store.js';

export const CONSOLE_PATH = new URL(document.baseURI).pathname.replace(/\/$/, '');
export const HOOKLINE_URL = new URL('..', document.baseURI).href.replace(/\/$/, '');

/** A person is waiting, so an outage shows as an error soon. */
const PATIENCE_MS = 2500;

export function api(key = currentKey() ?? ''): AdminClient {
  return new AdminClient({ url: HOOKLINE_URL, key, patienceMs: PATIENCE_MS });
}

/**
 * A body with members that were typed as JSON. They go as they were typed, so that large numbers stay exact.
 * A blank one is null.
 */
export function bodyWithJson<Plain extends object>(plain: Plain, typed: Record<string, string>): Plain {
  const members = Object.entries(typed).map(([name, json]) => {
    const fault = faultOfJson(json);
    if (fault) throw new Error(`The ${name} is not JSON. ${fault}`);
    return `${JSON.stringify(name)}:${json.trim() || 'null'}`;
  });
  // The client sends bytes as they are.
  return new TextEncoder().encode(
    `${JSON.stringify(plain).slice(0, -1)},${members.join()}}`,
  ) as unknown as Plain;
}

export function faultOfJson(text: string): string | undefined {
  try {
    if (text.trim()) JSON.parse(text.trim());
    return undefined;
  } catch (error) {
    return (error as SyntaxError).message;
  }
}
