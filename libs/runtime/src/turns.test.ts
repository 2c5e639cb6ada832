import { expect, it } from '@jest/globals';
import { Turns } from './turns.js';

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
