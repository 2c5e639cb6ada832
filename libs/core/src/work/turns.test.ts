import { expect, it } from '@jest/globals';
import { TenantQueue, Turns } from './turns.js';

it("goes round the tenants, and then round a tenant's lanes", () => {
  const turns = new Turns<{ tenant: string; name: string }>();
  for (const name of ['a1', 'a2', 'a3', 'b1']) turns.join({ tenant: name[0]!, name });

  const order = Array.from({ length: 8 }, () => {
    const lane = turns.next()!;
    turns.join(lane);
    return lane.name;
  });

  expect(order).toEqual(['a1', 'b1', 'a2', 'b1', 'a3', 'b1', 'a1', 'b1']);
});

it('runs one task at a time, and lets a newcomer go before the backlog, even after a failure', async () => {
  const queue = new TenantQueue();
  const log: string[] = [];
  const run = (name: string) =>
    queue.run(name[0]!, async () => {
      log.push(name);
      await Promise.resolve();
      log.push('end');
      if (name === 'a1') throw new Error('failed');
    });

  const tasks = ['a1', 'a2', 'a3', 'b1'].map(run);
  expect(queue.countOf('a')).toBe(3);
  await Promise.allSettled(tasks);

  expect(log.join(' ')).toBe('a1 end b1 end a2 end a3 end');
  await expect(tasks[0]).rejects.toThrow('failed');
});
