import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, it } from '@jest/globals';
import { Pacer } from './pacer.js';

it("gives tenants equal work, a turn of the event loop at a time, whatever their steps' sizes", async () => {
  const pacer = new Pacer();
  const { signal } = new AbortController();
  let ran = '';
  const ask = (tenant: string, cost: number, times: number) => {
    for (let n = 0; n < times; n++) void pacer.turn(tenant, cost, signal).then(() => (ran += tenant));
  };

  ask('A', 1, 4);
  ask('b', 1 / 4, 8);
  for (let turn = 0; turn < 5; turn++) {
    await nextTurn();
    ran += ' ';
  }

  expect(ran).toBe('AA bbbb A bbbb A ');
});

it('spends no turn on steps that were given up', async () => {
  const pacer = new Pacer();
  const wanted = new AbortController();
  const steps = Array.from({ length: 100 }, () => pacer.turn('a', 1, wanted.signal));
  let areOver = false;
  void Promise.all(steps).then(() => (areOver = true));

  wanted.abort();
  await nextTurn();

  expect(areOver).toBe(true);
});
