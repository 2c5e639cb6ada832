import { expect, it } from '@jest/globals';
import { WaitingRoom } from './waiting-room.js';

it('turns away the tenant that fills it, lets others in, and takes it again once it has left', () => {
  const room = new WaitingRoom(100);

  const leaves = Array.from({ length: 20 }, () => room.enter('greedy', 10)).filter((leave) => !!leave);

  expect(leaves).toHaveLength(5);
  expect([room.enter('other', 10), room.enter('other', 10)]).not.toContain(undefined);
  for (const leave of leaves) leave();
  expect(Array.from({ length: 4 }, () => room.enter('greedy', 10))).not.toContain(undefined);
});

it('lets in a request of any size from a tenant that holds nothing', () => {
  const room = new WaitingRoom(100);
  room.enter('greedy', 100);

  expect(room.enter('other', 1000)).toBeDefined();
});
