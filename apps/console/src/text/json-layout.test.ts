import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { indentJson, layOutJson } from './json-layout.js';

test('keeps digits, escapes and repeated names as they were written', () => {
  expect(indentJson('{"n":12345678901234567890,"n":[1.10,1e400],"s":"\\u00e9","e":{}}')).toBe(
    '{\n  "n": 12345678901234567890,\n  "n": [\n    1.10,\n    1e400\n  ],\n  "s": "\\u00e9",\n  "e": {}\n}',
  );
});

test('lays ordinary JSON out as JSON.stringify does', () => {
  fc.assert(
    fc.property(fc.jsonValue({ maxDepth: 4 }), (value) => {
      expect(indentJson(JSON.stringify(value))).toBe(JSON.stringify(value, null, 2));
    }),
    { seed: 1 },
  );
});

test.each(['', '<html>', '{"cut":"off', '{} {}', '{/* note */}', '['.repeat(100_000)])(
  'leaves text that is not JSON alone (%#)',
  (text) => expect(layOutJson(text)).toBeUndefined(),
);
