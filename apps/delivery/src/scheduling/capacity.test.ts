import { expect, it } from '@jest/globals';
import { Capacity, Share, type Pace } from './capacity.js';

const MIB = 1024 * 1024;

function lane(capacity: Capacity, tenant: string, pace: Pace) {
  return Object.assign(new Share(capacity, tenant), { pace });
}

function fill(lanes: Share[], bytes: number) {
  for (let round = 0; round < 32; round++) {
    for (const share of lanes) if (share.mayTake(bytes)) share.take(bytes);
  }
}

it.each([
  ['one tenant with many endpoints', 5000, 1000, () => 'loud'],
  ['one tenant with large events', 200, MIB, () => 'loud'],
  ['many tenants', 900, 1000, String],
])('leaves room for new and for quick endpoints when %s never get an answer', (_, count, bytes, tenantOf) => {
  const capacity = new Capacity();

  fill(
    Array.from({ length: count }, (__, n) => lane(capacity, tenantOf(n), 'unknown')),
    bytes,
  );

  expect(lane(capacity, 'quiet', 'unknown').mayTake(MIB)).toBe(true);
  const quick = lane(capacity, 'quiet', 'quick');
  fill([quick], 1000);
  expect(quick.slots).toBe(32);
});

it('gives hanging lanes half at most, counting what a lane held before it slowed', () => {
  const capacity = new Capacity();
  const slowed = lane(capacity, 'a', 'quick');
  fill([slowed], 1000);
  slowed.pace = 'slow';

  fill(
    Array.from({ length: 3000 }, (_, n) => lane(capacity, String(n), 'hanging')),
    1000,
  );

  expect(capacity.all.slots).toBe(2048);
});
