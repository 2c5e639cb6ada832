import { expect, it } from '@jest/globals';
import type { BodyShape } from '#core';
import type { LoadedDelivery } from '#store';
import { Capacity, Share, type Pace, type SlotHolder } from './capacity.js';

const MIB = 1024 * 1024;

let events = 0;
const ticketOf = (bytes: number) => ({ event: ++events, bytes });

function lane(capacity: Capacity, tenant: string, pace: Pace) {
  return Object.assign(new Share(capacity, tenant), { pace });
}

function lanes(count: number, make: (n: number) => Share) {
  return Array.from({ length: count }, (_, n) => make(n));
}

/** Each lane takes what it may of 32 slots, each for another event. */
function fill(shares: Share[], bytes: number) {
  for (let round = 0; round < 32; round++) {
    for (const share of shares) {
      const ticket = ticketOf(bytes);
      if (share.mayTake(ticket)) share.take({ ticket, bodies: undefined });
    }
  }
}

function slotsFor(share: Share) {
  fill([share], 1000);
  return share.slots;
}

it.each([
  ['one tenant with many endpoints', 5000, 1000, () => 'loud'],
  ['one tenant with large events', 200, MIB, () => 'loud'],
  ['many tenants', 900, 1000, String],
])('leaves room for new and for quick endpoints when %s never get an answer', (_, count, bytes, tenantOf) => {
  const capacity = new Capacity();

  fill(
    lanes(count, (n) => lane(capacity, tenantOf(n), 'slow')),
    bytes,
  );

  expect(lane(capacity, 'quiet', 'slow').mayTake(ticketOf(bytes))).toBe(true);
  expect(slotsFor(lane(capacity, 'quiet', 'quick'))).toBe(32);
});

it.each([
  { tenants: 1, bytes: 1000, pace: 'slow', slots: 32 },
  { tenants: 1, bytes: MIB, pace: 'slow', slots: 32 },
  { tenants: 10, bytes: 1000, pace: 'quick', slots: 32 },
  { tenants: 10, bytes: MIB, pace: 'quick', slots: 32 },
  { tenants: 40, bytes: 1000, pace: 'quick', slots: 7 },
  { tenants: 500, bytes: MIB, pace: 'quick', slots: 7 },
] as const)(
  'leaves room after tenants, one by one, turn from quick to hanging: %j',
  ({ tenants, bytes, pace, slots }) => {
    const capacity = new Capacity();

    for (let tenant = 0; tenant < tenants; tenant++) {
      fill(
        lanes(tenant < 50 ? 1000 : 10, () => lane(capacity, String(tenant), 'quick')),
        bytes,
      );
    }

    expect(slotsFor(lane(capacity, 'other', pace))).toBeGreaterThanOrEqual(slots);
    expect(capacity.all.slots).toBeLessThanOrEqual(4096);
    expect(capacity.all.bytes).toBeLessThanOrEqual(128 * MIB);
  },
);

it('lets a busy tenant have hundreds of slots beside one that holds all it may', () => {
  const capacity = new Capacity();

  for (const tenant of ['loud', 'busy']) {
    fill(
      lanes(1000, () => lane(capacity, tenant, 'quick')),
      1000,
    );
  }

  expect(capacity.of('loud').slots).toBeGreaterThan(2400);
  expect(capacity.of('busy').slots).toBeGreaterThan(450);
});

it("keeps room among a tenant's hanging and new endpoints for its quick ones", () => {
  const capacity = new Capacity();

  fill(
    lanes(3000, () => lane(capacity, 'acme', 'hanging')),
    1000,
  );
  expect(capacity.all.slots).toBe(2048);
  fill(
    lanes(3000, () => lane(capacity, 'acme', 'slow')),
    1000,
  );

  expect(capacity.all.slots).toBeGreaterThan(2048);
  expect(slotsFor(lane(capacity, 'acme', 'quick'))).toBe(32);
});

it('holds and counts a large body once for each shape, until its last slot is given back', () => {
  const capacity = new Capacity();
  const share = lane(capacity, 'acme', 'quick');
  const ticket = ticketOf(MIB);
  const shapes: BodyShape[] = [null, 'data', 'id:event_id'];
  const holders = Array.from({ length: 999 }, (): SlotHolder => ({ ticket, bodies: undefined }));

  const bodies = holders.map((holder, n) => {
    expect(share.mayTake(ticket)).toBe(true);
    share.take(holder);
    const loaded = { message: { body: Buffer.from('{"id":"a"}') }, shape: shapes[n % 3] };
    return share.withSharedBody(holder, loaded as LoadedDelivery).message.body;
  });

  expect([...new Set(bodies)].map(String)).toEqual(['{"id":"a"}', '{"event_id":"a"}']);
  expect(capacity.all.bytes).toBe(2 * MIB + 999 * 32 * 1024);
  for (const holder of holders) share.giveBack(holder);
  expect([capacity.all.slots, capacity.all.bytes, share.tenant.bodies.size]).toEqual([0, 0, 0]);
});

it('counts the bodies that scripts enlarge, and holds a slot back until there is room for its body', () => {
  const capacity = new Capacity();
  const share = lane(capacity, 'acme', 'slow');
  const made = { kind: 'body', body: Buffer.alloc(2 * MIB) } as const;
  const holders = Array.from({ length: 100 }, (): SlotHolder => ({
    ticket: ticketOf(100),
    bodies: undefined,
  }));
  for (const holder of holders) share.take(holder);

  const refused = holders.filter((holder) => !share.withRoomFor(holder, '||a', made));
  for (const holder of refused) share.giveBack(holder);
  const [waiting, first] = [refused[0], holders[0]] as [SlotHolder, SlotHolder];

  expect(capacity.all.bytes).toBe(31 * (2 * MIB + 100));
  expect(share.mayTake(waiting.ticket, waiting.madeSize)).toBe(false);
  expect(slotsFor(lane(capacity, 'other', 'quick'))).toBe(32);
  share.giveBack(first);
  expect(share.mayTake(waiting.ticket, waiting.madeSize)).toBe(true);
  share.take(waiting);
  expect(share.withRoomFor(waiting, '||a', made)).toBe(made);
  for (const holder of holders.slice(1, 32)) share.giveBack(holder);
  expect([share.tenant.bytes, share.tenant.bodies.size]).toEqual([0, 0]);
});
