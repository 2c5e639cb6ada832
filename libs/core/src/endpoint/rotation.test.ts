import { expect, it } from '@jest/globals';
import { HOUR, SECOND } from '../duration.js';
import { canRebuildRequest } from './rotation.js';

const staged = {
  requestChangedAt: new Date(HOUR),
  nextSecret: Buffer.of(1),
  secretActivatesAt: new Date(3 * HOUR),
};

it('rebuilds only requests that were made once the latest change had spread', () => {
  expect([0, HOUR + SECOND, 2 * HOUR].map((time) => canRebuildRequest(staged, time))).toEqual([
    false,
    false,
    true,
  ]);
});

it('does not rebuild a request that was signed with a secret that has been retired', () => {
  const retired = { ...staged, nextSecret: null };

  expect([2 * HOUR, 3 * HOUR].map((time) => canRebuildRequest(retired, time))).toEqual([false, true]);
});
