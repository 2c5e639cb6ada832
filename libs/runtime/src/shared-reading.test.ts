import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import { SharedReading } from './waiting.js';

const LIMITS = { keepMs: 5000, waitMs: 3000 };

beforeEach(() => void jest.useFakeTimers());
afterEach(() => void jest.useRealTimers());

test('a reading is taken only on demand, and shared until it is old', async () => {
  let taken = 0;
  const reading = new SharedReading(LIMITS, () => Promise.resolve(++taken));
  await jest.advanceTimersByTimeAsync(60_000);
  expect(taken).toBe(0);

  expect(await Promise.all([reading.get(), reading.get()])).toEqual([1, 1]);
  await jest.advanceTimersByTimeAsync(4999);
  expect(await reading.get()).toBe(1);
  await jest.advanceTimersByTimeAsync(1);
  expect(await reading.get()).toBe(2);
});

test('a slow reading fails at its deadline, is not repeated meanwhile, and its late result is never given', async () => {
  const take = jest
    .fn<() => Promise<string>>()
    .mockImplementationOnce(() => new Promise((resolve) => setTimeout(resolve, 20_000, 'late')))
    .mockResolvedValue('fresh');
  const reading = new SharedReading(LIMITS, take);

  const failure = expect(reading.get()).rejects.toThrow('no answer within 3000 ms');
  await jest.advanceTimersByTimeAsync(10_000);
  await failure;
  await expect(reading.get()).rejects.toThrow('no answer');
  expect(take).toHaveBeenCalledTimes(1);

  await jest.advanceTimersByTimeAsync(10_000);
  expect(await reading.get()).toBe('fresh');
});
