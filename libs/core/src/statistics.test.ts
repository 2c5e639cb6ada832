import { expect, test } from '@jest/globals';
import { DURATION_BOUNDS_MS, durationAt } from './statistics.js';

function countsOf(byBound: Record<number, number>) {
  return DURATION_BOUNDS_MS.map((bound) => byBound[bound] ?? 0);
}

test('a percentile is the lowest bound that its share of the attempts stayed within', () => {
  expect(durationAt(0.95, countsOf({ 25: 19, 2500: 1 }))).toBe(25);
  expect(durationAt(0.95, countsOf({ 25: 19, 2500: 2 }))).toBe(2500);
  expect(durationAt(0.5, countsOf({ 25: 1, 2500: 1 }))).toBe(25);
});

test('with no attempts there is no percentile', () => {
  expect(durationAt(0.5, countsOf({}))).toBeNull();
});
