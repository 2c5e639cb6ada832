import { expect, test } from '@jest/globals';
import { FieldComparer } from '../../tools/svix-compare/field-comparer.js';
import { OPERATIONS } from '../../tools/svix-compare/operations.js';
import { reportOn } from '../../tools/svix-compare/report.js';

const idOf = (prefix: string, letter: string) => `${prefix}_${letter.repeat(27)}`;
const at = (seconds: string) => `2027-01-01T00:00:${seconds}Z`;

const SVIX = { id: idOf('app', 'A'), name: 'Acme', metadata: { id: 'a' }, updatedAt: at('00.123456') };
const HOOKLINE = { ...SVIX, id: idOf('app', '1'), updatedAt: at('00.456') };

/** The fields that differ in a second pair of responses, after a first that agrees. */
function differing(svix: object, hookline: object): string[] {
  const comparer = new FieldComparer();
  expect(comparer.compare(SVIX, HOOKLINE, [])).toEqual([]);
  return comparer.compare({ ...SVIX, ...svix }, { ...HOOKLINE, ...hookline }, []).map(({ field }) => field);
}

test.each<[string, object, object, string[]]>([
  ['the same again', {}, {}, []],
  ['a time that changed in both', { updatedAt: at('01') }, { updatedAt: at('02') }, []],
  ['a time that changed in one', { updatedAt: at('01') }, {}, ['updatedAt']],
  ['times that are far apart', { updatedAt: at('01') }, { updatedAt: at('59') }, ['updatedAt']],
  ['another id for the same thing', {}, { id: idOf('app', '2') }, ['id']],
  ['one id for two things', { id: idOf('app', 'B') }, {}, ['id']],
  ['an id of another kind', { id: idOf('app', 'B') }, { id: idOf('ep', '2') }, ['id']],
  ['another value', {}, { name: 'Other', metadata: { id: 'b' } }, ['name', 'metadata.id']],
  ['a missing field and a null one', { uid: null }, { tags: null }, ['uid', 'tags']],
  ['a longer list', { data: [1] }, { data: [1, 2] }, ['data.1']],
  ['a string for a number', { status: 0 }, { status: '0' }, ['status']],
])('the comparison of %s', (_, svix, hookline, fields) => {
  expect(differing(svix, hookline)).toEqual(fields);
});

test('a run passes only with every operation, and with known differences where they are known', () => {
  const accepted = OPERATIONS.map((operation) => operation.replaceAll('*', 'x'));
  const known = { call: 'log out', field: 'status', svix: 501, hookline: 204 };
  const passes = (changes: object, calls = accepted) =>
    reportOn({ differences: [{ ...known, ...changes }], accepted: calls, count: 1 }).hasPassed;

  expect(passes({})).toBe(true);
  expect(passes({ hookline: 500 })).toBe(false);
  expect(passes({ call: 'delete an application' })).toBe(false);
  expect(passes({}, accepted.slice(1))).toBe(false);
});
