import { setImmediate as nextTurn } from 'node:timers/promises';
import { afterEach, expect, it, jest } from '@jest/globals';
import { Pacer } from './pacer.js';

afterEach(() => void jest.restoreAllMocks());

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

/** Asks for one piece of work for each letter, and gives the letters as they run, with a space after each turn. */
async function turnsOf(pacer: Pacer, cost: number, tenants: string) {
  const turns: string[] = [];
  let ran = '';
  for (const tenant of tenants) void pacer.turn(tenant, cost).then(() => (ran += tenant));
  await Promise.resolve();
  while (ran !== '') {
    turns.push(ran);
    ran = '';
    await nextTurn();
  }
  return turns.join(' ');
}

it.each([
  [
    'holds a tenant to its share, and lets another use the rest at once',
    1 / 4,
    1 / 8,
    'baaaaaaabb',
    'baab aab aa a',
  ],
  [
    'goes on with the next in line when the shares are more than a turn',
    1 / 2,
    1 / 2,
    'abcabcabc',
    'ab ca bc ab c',
  ],
  ['lets a tenant that is alone fill each turn', 1 / 4, 1 / 4, 'aaaaaa', 'aaaa aa'],
])('%s', async (_, share, cost, tenants, expected) => {
  jest.spyOn(Date, 'now').mockReturnValue(1000);

  expect(await turnsOf(new Pacer(share), cost, tenants)).toBe(expected);
});

it('lets a tenant fill each turn again once the others have been quiet for a while', async () => {
  const now = jest.spyOn(Date, 'now').mockReturnValue(1000);
  const pacer = new Pacer(1 / 4);
  expect(await turnsOf(pacer, 1 / 4, 'baaa')).toBe('ba a a');

  now.mockReturnValue(1250);

  expect(await turnsOf(pacer, 1 / 4, 'aaaaaaa')).toBe('aaa aaaa');
});
