import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { time } from './event/fields.js';
import { readTime } from './time.js';

test.each<[string | number, string]>([
  ['2026-07-01T12:00:00Z', '12:00:00Z'],
  ['2026-07-01T12:00:00.860213GMT', '12:00:00.860213Z'],
  ['2026-07-01T14:00:00.860213456+02:00', '12:00:00.860213456Z'],
  ['2026-07-01T14:00:00+02:00', '12:00:00.000Z'],
  [' 2026-07-01t12:00z\n', '12:00:00Z'],
  ['2026-07-01 17:30:00,5+0530', '12:00:00.500Z'],
  ['2026-07-01 07:00:00.123456-05', '12:00:00.123456Z'],
  ['2026-07-01T07:00:00\u221205:00', '12:00:00.000Z'],
  ['2026-07-01 12:00:00 UTC', '12:00:00Z'],
  ['2026/07/01 14:00:00 GMT+2', '12:00:00.000Z'],
  ['20260701T120000.25Z', '12:00:00.25Z'],
  ['20260701140000+0200', '12:00:00.000Z'],
  ['2026-07-01T14:00+02:00[Europe/Paris]', '12:00:00.000Z'],
  ['2026-07-01T12:00:00Z[UTC]', '12:00:00.000Z'],
  ['2026-07-01 08:00:00.000001 America/New_York', '12:00:00.000001Z'],
  ['2026-07-01 12:00:00 Etc/UTC', '12:00:00.000Z'],
  ['2026-07-01 20:00:00.123456789 +0800 CST m=+0.000012', '12:00:00.123456789Z'],
  ['Wed, 01 Jul 2026 12:00:00 GMT', '12:00:00Z'],
  ['1 Jul 2026 05:00 -0700 (PDT)', '12:00:00.000Z'],
  ['01/Jul/2026:14:00:00 +0200', '12:00:00.000Z'],
  ['Wed Jul 01 2026 14:00:00 GMT+0200 (Central European Summer Time)', '12:00:00.000Z'],
  ['Wed Jul  1 14:00:00 CEST 2026', '12:00:00.000Z'],
  ['Wed Jul 01 07:00:00 EST 2026', '12:00:00.000Z'],
  ['Wed Jul 01 12:00:00 +0000 2026', '12:00:00.000Z'],
  ['Wed Jul 1 14:00:00 2026 +0200', '12:00:00.000Z'],
  ['July 1st, 2026 at 12:30\u202fAM UTC', '00:30:00Z'],
  ['2026-07-01 1:00 pm UTC', '13:00:00Z'],
  ['2026-06-30T24:00:00Z', '00:00:00Z'],
  ['2026-06-30T23:59:60Z', '00:00:00Z'],
  ['/Date(1782907200123+0200)/', '12:00:00.123Z'],
  [1782907200, '12:00:00.000Z'],
  [1782907200.860213, '12:00:00.860213Z'],
  [1782907200123, '12:00:00.123Z'],
  [1782907200123456, '12:00:00.123456Z'],
  ['1782907200123456789', '12:00:00.123456789Z'],
  ['1.782907200123E9', '12:00:00.123Z'],
])('%j is a time', (given, clock) => {
  expect(time.parse(given)).toBe(`2026-07-01T${clock}`);
});

test.each<[string | number, string]>([
  ['2026-07-01T12:00:00', 'has no zone'],
  ['Wed Jul 1 12:00:00 2026', 'has no zone'],
  ['2026-07-01', 'has no time of day'],
  ['07/01/2026 12:00:00Z', 'could have its day or its month first'],
  ['2026-07-01 12:00:00 CST', 'has a zone that is unknown or has several meanings'],
  ['2026-07-01T12:00:00+25:00', 'has a zone that is unknown'],
  ['2026-07-01 12:00 Mars/Olympus', 'has a zone that is unknown'],
  ['2026-10-25 02:30:00 Europe/Paris', 'came twice'],
  ['2026-03-29 02:30:00 Europe/Paris', 'was skipped'],
  ['2026-02-29T12:00:00Z', 'names a day or a time of day that does not exist'],
  ['2026-04-31T12:00:00Z', 'names a day'],
  ['1 Foo 2026 12:00 GMT', 'names a day'],
  ['2026-07-01 13:00 pm UTC', 'names a day'],
  [20260701, 'could be an epoch, or a date'],
  ['20260701120000', 'could be an epoch, or a date'],
  ['2026', 'cannot be read'],
  ['yesterday', 'cannot be read'],
  [-1, 'is outside the years'],
  [1e30, 'is outside the years'],
  ['9999-12-31T23:00:00-05:00', 'is outside the years'],
])('%j is refused, and quoted: it %s', (given, why) => {
  expect(time.safeParse(given).error?.issues.map(({ message }) => message)).toEqual([
    expect.stringContaining(`"${given}" ${why}`),
  ]);
});

test('a long text is refused unread, and is not repeated whole', () => {
  expect(readTime('1'.repeat(1e6)).fault).toMatch(/"1{100}" is too long$/);
});

test('a caller can take dates, or times too, to be in UTC', () => {
  expect(readTime('2026-07-01', 'dates').utc).toBe('2026-07-01T00:00:00Z');
  expect(readTime('2026-07-01 12:00', 'dates').fault).toContain('has no zone');
  expect(readTime('2026-07-01 12:00', 'dates and times').utc).toBe('2026-07-01T12:00:00Z');
});

test('every way that JavaScript writes a moment gives that moment', () => {
  fc.assert(
    fc.property(fc.integer({ min: 1e9, max: 1.9e9 }), (seconds) => {
      const date = new Date(seconds * 1000);
      const epochs = ['', '000', '000000', '000000000'].map((zeros) => `${seconds}${zeros}`);
      for (const text of [date.toISOString(), date.toUTCString(), date.toString(), ...epochs]) {
        expect(new Date(time.parse(text))).toEqual(date);
      }
    }),
    { seed: 1, numRuns: 300 },
  );
});
