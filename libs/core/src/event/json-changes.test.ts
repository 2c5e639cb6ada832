import { expect, test } from '@jest/globals';
import { inTurns } from '../work/in-turns.js';
import { jsonChanges } from './json-changes.js';

async function changesOf(before: string, after: string, most = 10) {
  const changes = await inTurns('acme', jsonChanges(Buffer.from(before), Buffer.from(after), most));
  return changes.map(({ path, before, after }) => [path, before, after]);
}

test('it finds what was added, removed and changed, in objects and lists', async () => {
  expect(await changesOf('{"a":{"b":1,"c":[1,2]},"d":[]}', '{"a":{"c":[1],"e":null},"d":{}}')).toEqual([
    ['a.b', '1', null],
    ['a.c.1', '2', null],
    ['a.e', null, 'null'],
    ['d', '[]', '{}'],
  ]);
});

test('white space, order and escapes are no change, and the last digit of a long number is', async () => {
  expect(
    await changesOf(
      '{ "s": "\\u0041", "o": { }, "n": 9007199254740993 }',
      '{"n":9007199254740992,"o":{},"s":"A"}',
    ),
  ).toEqual([['n', '9007199254740993', '9007199254740992']]);
});

test('it stops at the limit', async () => {
  expect(await changesOf('[[1,2],[3]]', '[[4,5],[6]]', 2)).toHaveLength(2);
});
