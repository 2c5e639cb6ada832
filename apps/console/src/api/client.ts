import { AdminClient, HooklineError, newIdempotencyKey, type CallOptions, type Method } from '@hookline/sdk';
import { currentKey } from '../session/key-store.js';

export const HOOKLINE_URL = new URL('..', document.baseURI).href.replace(/\/$/, '');

/** A person is waiting, so an outage shows as an error soon. */
const PATIENCE_MS = 2500;

/** After this long, an identical request is a new change, and gets a new idempotency key. */
const REPEAT_WITHIN_MS = 15 * 60_000;

/** The requests that may or may not have taken effect, each with the `Idempotency-Key` that it had. */
const unanswered = new Map<string, { idempotencyKey: string; sentAt: number }>();

/** Call it when a change succeeds. It may have undone an earlier one, so repeating that one needs a new key. */
export function forgetUnansweredBefore(time: number): void {
  for (const [request, { sentAt }] of unanswered) if (sentAt < time) unanswered.delete(request);
}

/** Someone who tries again after a lost answer gets that answer, and nothing is done twice. */
class ConsoleClient extends AdminClient {
  protected override readonly repeatsAfterLoss = 0;

  protected override async call(method: Method, route: string, input: CallOptions = {}): Promise<unknown> {
    if (method === 'get' || method === 'patch') return super.call(method, route, input);
    const request = JSON.stringify([method, route, input]);
    const earlier = unanswered.get(request);
    const isRepeat = earlier && Date.now() - earlier.sentAt < REPEAT_WITHIN_MS;
    const idempotencyKey = isRepeat ? earlier.idempotencyKey : newIdempotencyKey();
    unanswered.delete(request);
    try {
      return await super.call(method, route, { idempotencyKey, ...input });
    } catch (error) {
      if (leavesOutcomeOpen(error)) unanswered.set(request, { idempotencyKey, sentAt: Date.now() });
      throw error;
    }
  }
}

function leavesOutcomeOpen(error: unknown): boolean {
  if (!(error instanceof HooklineError)) return false;
  return error.isUnreachable || error.isUnderWay || error.status === 429 || error.status >= 500;
}

export function api(key = currentKey() ?? ''): AdminClient {
  return new ConsoleClient({ url: HOOKLINE_URL, key, patienceMs: PATIENCE_MS });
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
  const all = [JSON.stringify(plain).slice(1, -1), ...members].filter(Boolean);
  // The client sends bytes as they are.
  return new TextEncoder().encode(`{${all.join()}}`) as unknown as Plain;
}

export function faultOfJson(text: string): string | undefined {
  try {
    if (text.trim()) JSON.parse(text.trim());
    return undefined;
  } catch (error) {
    return (error as SyntaxError).message;
  }
}
