import { expect, test } from '@jest/globals';
import { asOfVersion, isVersion, stepsBetween } from './versions.js';

test.each([
  ['2026-01-01', true],
  ['2028-02-29', true],
  ['2026-02-29', false],
  ['2026-1-1', false],
  ['2026-01-01.acacia', false],
  ['v1', false],
  [undefined, false],
])('%s is a version: %s', (text, expected) => {
  expect(isVersion(text)).toBe(expected);
});

test.each([
  ['2025-01-01', '2027-01-01', 'cba'],
  ['2024-01-01', '2027-01-01', 'cba'],
  ['2025-01-02', '2027-01-01', 'cb'],
  ['2025-01-01', '2026-06-01', 'ba'],
  ['2026-06-02', '2027-01-01', ''],
  ['2026-01-01', '2026-01-01', ''],
  ['2026-06-01', '2025-01-01', ''],
  ['2025-01-01', 'v2', ''],
  ['2025-01-01', undefined, ''],
])('a pin of %s takes an event of %s through "%s"', (pin, version, expected) => {
  const transforms = { '2026-01-01': 'b', '2025-01-01': 'a', '2026-06-01': 'c' };
  const steps = stepsBetween(transforms, pin, version);
  expect(steps.map(({ transform }) => transform).join('')).toBe(expected);
});

test.each([
  ['2024-01-01', null, 'own'],
  ['2025-01-01', null, 'own'],
  ['2025-01-02', 'of 2026', 'made'],
  ['2026-01-02', 'current', 'current'],
  ['1', 'current', 'current'],
  [null, 'current', 'current'],
])('in %s, a type has the schema %s and the example %s', (version, schema, example) => {
  const versions = [
    { version: '2026-01-01', transform: '', schema: 'of 2026', example: null, madeExample: 'made' },
    { version: '2025-01-01', transform: '', schema: null, example: 'own', madeExample: 'made' },
  ];
  const type = { schema: 'current', example: 'current', versions };
  expect(asOfVersion(type, version)).toEqual({ schema, example });
});
