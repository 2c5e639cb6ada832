import { expect, it, jest } from '@jest/globals';
import { Capacity, Share } from '../scheduling/capacity.js';
import type { Arrival, Receipt } from './work-item.js';
import { WorkQueue } from './work-queue.js';

function setUp() {
  const work = new WorkQueue(new Share(new Capacity(), 'tenant'));
  const finish = jest.fn();
  const hold = (event: number, arrival: Arrival) => {
    const receipt = arrival === 'ticket' ? ({ partition: { finish } } as unknown as Receipt) : undefined;
    return work.hold({ endpoint: 1, event, serial: 0, bytes: 1 }, arrival, 0, receipt);
  };
  return { work, hold, finish };
}

it("adds a ticket to its shortcut's item, or finishes it on arrival if it is expected", () => {
  const { work, hold, finish } = setUp();
  const [first, second] = [hold(1, 'shortcut')!, hold(2, 'shortcut')!];
  work.move(second, 'done');
  work.expectTicket(second, 0);

  expect([hold(1, 'ticket'), hold(2, 'ticket')]).toEqual([undefined, undefined]);
  expect(first.receipts).toHaveLength(1);
  expect(finish).toHaveBeenCalledTimes(1);
});

it('does not expect a ticket for ever', () => {
  const { work, hold } = setUp();
  const item = hold(1, 'shortcut')!;
  work.move(item, 'done');
  work.expectTicket(item, 0);
  work.stopExpectingTickets(60_000);

  expect(hold(1, 'ticket')).toBeDefined();
});

it('refuses a shortcut that has come another way, or would pass a queued item', () => {
  const { work, hold } = setUp();
  work.move(hold(1, 'parked')!, 'done');
  expect(hold(1, 'shortcut')).toBeUndefined();

  work.move(hold(2, 'ticket')!, 'queued');
  expect(hold(3, 'shortcut')).toBeUndefined();
});

it('gives pulled items one turn in four while tickets wait', () => {
  const { work, hold } = setUp();
  for (let event = 1; event <= 9; event++) {
    work.move(hold(event, event <= 6 ? 'ticket' : 'parked')!, 'queued');
  }

  const order = [];
  for (let item = work.next; item; item = work.next) {
    order.push(item.ticket.event);
    work.move(item, 'loading');
  }

  expect(order).toEqual([7, 1, 2, 3, 8, 4, 5, 6, 9]);
});

it('refuses a change of phase that is not allowed', () => {
  const { work, hold } = setUp();

  expect(() => work.move(hold(1, 'ticket')!, 'sending')).toThrow('cannot go from new to sending');
});
