import { expect, it } from '@jest/globals';
import fc from 'fast-check';
import { parseJson } from '../parse-json.js';
import { jsonMembers, valueAt } from './json-members.js';

function expectToAgreeWithJsonParse(text: string) {
  const json = Buffer.from(text);
  const parsed = parseJson(json);
  const members = typeof parsed === 'object' ? { ...parsed } : {};
  const entries = jsonMembers(json)?.members.map((member) => [member.name, valueAt(json, member)]);
  expect(entries && Object.fromEntries(entries as [string, unknown][])).toEqual(
    parsed === undefined ? undefined : members,
  );
}

const piece = fc.constantFrom(
  ...'{ } [ ] " : , \\ \\" \\u12 \\u00e9 \\x 0 1 - . e E + true nul null "a" "a": é'.split(' '),
  ...[' ', '\n', '\t', '\f', '\0', '\x1f', '\x7f', '\u00a0', ''],
);

it('agrees with JSON.parse on objects with a small change anywhere', () => {
  const object = fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 3 }), { maxKeys: 3 });
  fc.assert(
    fc.property(object, fc.nat(1), fc.nat(), fc.nat(2), piece, (value, indent, place, removed, added) => {
      const text = JSON.stringify(value, null, indent);
      const at = place % (text.length + 1);
      expectToAgreeWithJsonParse(text.slice(0, at) + added + text.slice(at + removed));
    }),
    { seed: 1, numRuns: 10_000 },
  );
});

it('agrees with JSON.parse on any run of pieces as a value', () => {
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 5 }), (pieces) =>
      [`{"a":${pieces.join('')}}`, `[${pieces.join('')}]`, pieces.join('')].forEach(
        expectToAgreeWithJsonParse,
      ),
    ),
    { seed: 1, numRuns: 10_000 },
  );
});
