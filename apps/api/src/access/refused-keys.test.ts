import { randomBytes } from 'node:crypto';
import { afterEach, expect, jest, test } from '@jest/globals';
import { GuessLimit, networkOf } from './guess-limit.js';
import { RefusalLog } from './refusal-log.js';

afterEach(() => void jest.useRealTimers());

test.each([
  ['192.0.2.1', '192.0.2.1'],
  ['192.0.2.1:50123', '192.0.2.1'],
  ['::ffff:192.0.2.1', '192.0.2.1'],
  ['2001:db8:0:1:a:b:c:d', '2001:db8:0:1::/64'],
  ['[2001:db8:0:1::5]:443', '2001:db8:0:1::/64'],
  ['fe80::1%eth0', 'fe80::/64'],
  ['not an address', 'unknown'],
  [undefined, 'unknown'],
])('%s counts as %s', (address, network) => {
  expect(networkOf(address)).toBe(network);
});

test('a network gets 30 guesses at once, five that wait, and then one a second', () => {
  const limit = new GuessLimit();
  const waits = (count: number, now: number) => Array.from({ length: count }, () => limit.takeTurn('a', now));

  expect(waits(36, 0).slice(29)).toEqual([0, 1000, 2000, 3000, 4000, 5000, undefined]);
  expect(limit.takeTurn('b', 0)).toBe(0);
  expect(waits(2, 1000)).toEqual([5000, undefined]);
  expect(waits(31, 3_600_000).slice(29)).toEqual([0, 1000]);
});

test('any number of refusals make eleven lines a minute', () => {
  jest.useFakeTimers();
  const warn = jest.fn();
  const log = new RefusalLog({ warn }, { one: 'one', rest: 'rest' });
  for (let count = 0; count < 1000; count++) {
    log.add({ address: randomBytes(8).toString('hex'), reason: 'invalid' });
  }
  jest.advanceTimersByTime(60_000);
  log.add({ address: 'later', reason: 'invalid' });

  expect(warn.mock.calls.slice(10)).toEqual([
    [{ count: 990 }, 'rest'],
    [{ address: 'later', reason: 'invalid' }, 'one'],
  ]);
});
