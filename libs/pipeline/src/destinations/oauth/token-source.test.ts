import { expect, it } from '@jest/globals';
import type { Grant } from './token-response.js';
import { TokenSource, type Token } from './token-source.js';

const DOWN: Grant = { failure: { code: 'oauth.unavailable', message: 'down' }, waitMs: 0 };
const grant = (value: string, lifetimeMs = 100_000): Grant => ({ value, lifetimeMs });

/** A source whose clock and token server the test drives. */
function setUp() {
  const clock = { now: 0 };
  const requests: ((grant: Grant) => void)[] = [];
  const source = new TokenSource(
    () => new Promise((resolve) => requests.push(resolve)),
    () => clock.now,
  );
  async function answer(outcome: unknown, given: Grant): Promise<Token> {
    requests.at(-1)!(given);
    await new Promise(setImmediate);
    return outcome as Promise<Token>;
  }
  return { clock, requests, source, answer };
}

it('has all who wait share one request', async () => {
  const { source, requests, answer } = setUp();
  const waiting = [source.get(), source.get()];
  const token = await answer(waiting[0], grant('a'));
  expect([await waiting[1], source.get()]).toEqual([token, token]);
  expect(requests).toHaveLength(1);
});

it('renews ahead of time with no wait, and keeps the old token while that fails', async () => {
  const { source, clock, requests, answer } = setUp();
  const token = await answer(source.get(), grant('a'));
  clock.now = 74_000;
  expect([source.get(), requests.length]).toEqual([token, 1]);
  clock.now = 76_000;
  expect([source.get(), source.get(), requests.length]).toEqual([token, token, 2]);
  await answer(undefined, DOWN);
  expect([source.get(), requests.length]).toEqual([token, 2]);
  clock.now = 78_000;
  await answer(source.get(), grant('b'));
  expect(source.get()).toMatchObject({ authorization: 'Bearer b' });
});

it('gives no token that is about to expire', async () => {
  const { source, clock, answer } = setUp();
  await answer(source.get(), grant('a'));
  clock.now = 91_000;
  expect(await answer(source.get(), grant('b'))).toMatchObject({ authorization: 'Bearer b' });
});

it('asks a failing server ever less often, but at once for a test', async () => {
  const { source, clock, requests, answer } = setUp();
  const askedAt = [];
  for (; clock.now <= 91_000; clock.now += 500) {
    const outcome = source.get();
    if (outcome instanceof Promise) askedAt.push(clock.now / 1000);
    expect(await answer(outcome, DOWN)).toEqual({ failure: DOWN.failure });
  }
  expect(askedAt).toEqual([0, 1, 3, 7, 15, 31, 61, 91]);
  void source.get({ isUrgent: true });
  expect(requests).toHaveLength(askedAt.length + 1);
});

it("honours a token server's Retry-After", async () => {
  const { source, clock, requests, answer } = setUp();
  await answer(source.get(), { ...DOWN, waitMs: 60_000 });
  clock.now = 59_000;
  expect([source.get(), requests.length]).toEqual([{ failure: DOWN.failure }, 1]);
});

it('replaces a rejected token once for all its requests, and lets a 401 to the replacement stand for a while', async () => {
  const { source, clock, requests, answer } = setUp();
  const first = await answer(source.get(), grant('a'));
  const waiting = [source.replace(first), source.replace(first)];
  const second = await answer(waiting[0], grant('b'));
  expect([await waiting[1], source.replace(first)]).toEqual([second, second]);

  clock.now = 29_000;
  expect([source.replace(second), requests.length]).toEqual([undefined, 2]);
  clock.now = 31_000;
  expect(await answer(source.replace(second), grant('c'))).toMatchObject({ authorization: 'Bearer c' });
});

it('replaces a token that has worked at most once a second, and meanwhile has its deliveries retried', async () => {
  const { source, clock, answer } = setUp();
  const second = await answer(source.replace(await answer(source.get(), grant('a'))), grant('b'));
  second.wasAccepted = true;
  expect(source.replace(second)).toMatchObject({ failure: { code: 'oauth.token_revoked' } });
  clock.now = 1000;
  expect(await answer(source.replace(second), grant('c'))).toMatchObject({ authorization: 'Bearer c' });
});
