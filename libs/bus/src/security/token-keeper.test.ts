import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import { MINUTE, SECOND } from '#core';
import { TokenKeeper } from './token-keeper.js';

beforeEach(() => void jest.useFakeTimers());
afterEach(() => void jest.useRealTimers());

function issuing() {
  const issuer = { isDown: false, calls: 0 };
  const keeper = new TokenKeeper(() => {
    const token = { value: `token ${++issuer.calls}`, expiresAt: Date.now() + 10 * MINUTE };
    return issuer.isDown ? Promise.reject(new Error('down')) : Promise.resolve(token);
  });
  return { issuer, current: async () => (await keeper.current()).value };
}

test('callers share a token, which is renewed halfway through its life', async () => {
  const { current } = issuing();
  expect(await Promise.all([current(), current()])).toEqual(['token 1', 'token 1']);

  await jest.advanceTimersByTimeAsync(5 * MINUTE);

  expect(await current()).toBe('token 2');
});

test('an outage of the issuer matters only once the token expires, and the issuer is not flooded', async () => {
  const { issuer, current } = issuing();
  await current();
  issuer.isDown = true;

  await jest.advanceTimersByTimeAsync(9 * MINUTE);
  expect(await current()).toBe('token 1');
  await jest.advanceTimersByTimeAsync(2 * MINUTE);
  await expect(current()).rejects.toThrow('down');
  const { calls } = issuer;
  await expect(current()).rejects.toThrow('down');
  expect(issuer.calls).toBe(calls);

  issuer.isDown = false;
  await jest.advanceTimersByTimeAsync(SECOND);
  expect(await current()).toBe(`token ${calls + 1}`);
});
