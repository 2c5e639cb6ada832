import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import type { Problem } from '../http/problem.js';
import { CallQueue, type CallLimits, type Place } from './call-queue.js';

beforeEach(() => void jest.useFakeTimers());
afterEach(() => void jest.useRealTimers());

/** A call is named for its tenant and a number, as `a1` is. */
function queueOf(limits: Omit<CallLimits, 'excessStatus'>, excessStatus: 429 | 503 = 429) {
  const queue = new CallQueue({ ...limits, excessStatus });
  const places: Record<string, Place> = {};
  const outcomes: string[] = [];
  const enter = (names: string, options?: { size?: number; share?: number }): void => {
    for (const name of names.split(' ')) {
      places[name] = queue.enter(name[0]!, options);
      places[name].admitted.then(
        () => outcomes.push(name),
        (error: unknown) => outcomes.push(`${name}:${(error as Problem).status}`),
      );
    }
  };
  const after = async (ms = 0): Promise<string> => {
    await jest.advanceTimersByTimeAsync(ms);
    return outcomes.splice(0).join(' ');
  };
  return { places, enter, after };
}

test("a tenant's waiting calls do not keep another's out", async () => {
  const { places, enter, after } = queueOf({ total: 3, perTenant: 2, waitingPerTenant: 9 });
  enter('a1 a2 a3 a4 b1 b2 c1');
  expect(await after()).toBe('a1 a2 b1');

  for (const name of ['a1', 'a2', 'b1']) places[name]!.leave();
  expect(await after()).toBe('b2 c1 a3');
});

test('only the tenant whose line is full is refused', async () => {
  const { enter, after } = queueOf({ total: 9, perTenant: 1, waitingPerTenant: 2 });
  enter('a1 a2 a3');

  expect(() => enter('a4')).toThrow(expect.objectContaining({ status: 429 }));
  enter('b1');
  expect(await after()).toBe('a1 b1');
});

test('a long wait is a 429 behind its own calls, and a 503 behind those of others', async () => {
  const { places, enter, after } = queueOf({ total: 1, perTenant: 1, waitingPerTenant: 9 });
  enter('a1 a2 b1');
  expect(await after(20_000)).toBe('a1 a2:429 b1:503');

  places.a1!.leave();
  enter('b2');
  expect(await after()).toBe('b2');
});

test('a place is given back once, and not while its work goes on', async () => {
  const { places, enter, after } = queueOf({ total: 1, perTenant: 1, waitingPerTenant: 9 });
  enter('a1 a2 a3 a4');
  places.a1!.stopWaiting();
  places.a2!.stopWaiting();
  expect(await after()).toBe('a1 a2:429');

  places.a1!.leave();
  places.a1!.leave();
  expect(await after()).toBe('a3');
});

test('a call that turns out to be small makes room for the next', async () => {
  const { places, enter, after } = queueOf({ total: Infinity, perTenant: 16, waitingPerTenant: 9 });
  enter('a1 a2 a3', { size: 8 });
  expect(await after()).toBe('a1 a2');

  places.a1!.resize(1);
  expect(await after()).toBe('a3');
});

test('a line can have a larger share than the rest', async () => {
  const { enter, after } = queueOf({ total: 4, perTenant: 1, waitingPerTenant: 9 });
  enter('a1 a2 a3 a4', { share: 3 });
  enter('b1 b2');

  expect(await after()).toBe('a1 a2 a3 b1');
});

test("a queue can answer a tenant's excess with 503", async () => {
  const { enter, after } = queueOf({ total: 9, perTenant: 1, waitingPerTenant: 1 }, 503);
  enter('a1 a2');

  expect(() => enter('a3')).toThrow(expect.objectContaining({ status: 503 }));
  expect(await after(20_000)).toBe('a1 a2:503');
});
