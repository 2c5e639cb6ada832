import { expect, test } from '@jest/globals';
import { DURATION_BOUNDS_MS, durationAt, durationRangeOf } from './statistics.js';

function countsOf(durations: number[]) {
  return DURATION_BOUNDS_MS.map((_, range) => durations.filter((ms) => durationRangeOf(ms) === range).length);
}

test.each([
  [0, 5],
  [5, 5],
  [6, 10],
  [300_000, 300_000],
  [300_001, 300_000],
])('an attempt of %i ms counts in the range up to %i', (durationMs, bound) => {
  expect(DURATION_BOUNDS_MS[durationRangeOf(durationMs)]).toBe(bound);
});

test('a percentile is the lowest bound that its share of the attempts stayed within', () => {
  const quick = Array<number>(19).fill(20);

  expect(durationAt(0.95, countsOf([...quick, 2000]))).toBe(25);
  expect(durationAt(0.95, countsOf([...quick, 2000, 2000]))).toBe(2500);
  expect(durationAt(0.5, countsOf([20, 2000]))).toBe(25);
});

test('with no attempts there is no percentile', () => {
  expect(durationAt(0.5, countsOf([]))).toBeNull();
});
