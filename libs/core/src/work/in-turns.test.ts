import { expect, test } from '@jest/globals';
import { attemptInTurns, inTurns } from './in-turns.js';
import { Budget, TOO_COSTLY, spend, type Steps } from './steps.js';

/** Each of its pieces fills a slice. */
function* costly(pieces: number, onPiece: () => unknown): Steps<string> {
  for (let piece = 0; piece < pieces; piece++) {
    onPiece();
    if (spend(1e6)) yield;
  }
  return 'done';
}

test('tenants take turns, however much work each has waiting', async () => {
  let order = '';
  const work = (tenant: string) =>
    inTurns(
      tenant,
      costly(2, () => (order += tenant)),
    );

  await Promise.all([work('a'), work('a'), work('a'), work('b')]);

  expect(order).toBe('aababaaa');
});

test('work that was stopped goes on from where it was', async () => {
  let pieces = 0;
  const stop = new AbortController();
  const work = costly(50, () => {
    if (++pieces === 20) stop.abort(new Error('stopping'));
  });

  expect(new Budget().attempt(work)).toBe(TOO_COSTLY);
  expect(await attemptInTurns('a', work, new Budget())).toBe(TOO_COSTLY);
  await expect(inTurns('a', work, stop.signal)).rejects.toThrow('stopping');
  expect(pieces).toBe(20);
  expect(await inTurns('a', work)).toBe('done');
  expect(pieces).toBe(50);
});
