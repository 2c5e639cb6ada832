import { expect, test } from '@jest/globals';
import { stepsUsedAt } from './retry-steps.js';

test('every count of steps used belongs to one step, also where the schedule repeats or has been shortened', () => {
  const schedule = ['5s', '1m', '5s', '1h'];

  expect(['5s', '1m', '1h', '2h'].map((step) => stepsUsedAt(step, schedule, 6))).toEqual([
    [0, 1, 3],
    [2],
    [4, 5, 6],
    [],
  ]);
});
