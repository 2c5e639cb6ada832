import { expect, it, jest } from '@jest/globals';
import { DAY, type Settings } from '#core';
import { Metrics } from '#runtime';
import * as store from '#store';

const expireLeftovers = jest.fn(() => Promise.resolve(false));

jest.unstable_mockModule('#store', () => ({
  ...store,
  addPartition: () => Promise.resolve(),
  expireLasting: () => Promise.resolve({ lastSeq: 1, removed: 1, hasMore: true }),
  expireLeftovers,
  expirePartition: () => Promise.resolve({ removed: 0, hasMore: false }),
  expireScript: () => Promise.resolve(false),
}));
const { Retention } = await import('./retention.js');

it('removes leftovers while a walk still has more to do', async () => {
  const settings = { retentionMs: DAY, auditRetentionMs: DAY } as Settings;

  expect(await new Retention({} as never, settings, new Metrics()).removeSome()).toBe(true);

  expect(expireLeftovers).toHaveBeenCalledTimes(1);
});
