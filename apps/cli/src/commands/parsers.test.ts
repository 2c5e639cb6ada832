import { expect, test } from '@jest/globals';
import { parseTime, typesOf } from './parsers.js';

test.each([
  ['2026-07-01', '2026-07-01T00:00:00.000Z'],
  ['2026-07-01 12:30', '2026-07-01T12:30:00.000Z'],
  ['2026-07-01t12:30:05.25z', '2026-07-01T12:30:05.250Z'],
  ['2026-07-01T12:30:00+02:00', '2026-07-01T10:30:00.000Z'],
  ['2026-07-01 12:30:00 -0500', '2026-07-01T17:30:00.000Z'],
  ['Wed, 01 Jul 2026 12:00:00 GMT', '2026-07-01T12:00:00.000Z'],
  ['1782907200', '2026-07-01T12:00:00.000Z'],
])('%s is a time', (text, time) => {
  expect(parseTime(text)).toBe(time);
});

test.each([
  ['now', 0],
  ['90m', 90],
  ['2h ago', 120],
  ['1 day ago', 1440],
])('%s is counted back from the present', (text, minutes) => {
  expect((Date.now() - Date.parse(parseTime(text))) / 60_000).toBeCloseTo(minutes, 0);
});

test.each(['', '30', '2026-02-30', '2026-07-01T25:00', '07/01/2026', '999999999w'])(
  '"%s" is no time',
  (text) => {
    expect(() => parseTime(text)).toThrow('Give how long ago');
  },
);

test('a list of types keeps a name of several words whole', () => {
  expect(typesOf('Order Completed, order.* a.b,,a.b')).toEqual(['Order Completed', 'order.*', 'a.b']);
});
