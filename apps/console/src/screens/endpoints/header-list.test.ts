import { expect, test } from '@jest/globals';
import { STORED } from '../../api/edits.js';
import { mergeHeaders, type Header } from './header-list.js';

/** `a b=2` is the stored header `a`, and `b` with a value that was typed. */
const list = (text: string) =>
  text.split(' ').map((header): Header => [header.split('=')[0]!, header.split('=')[1] ?? STORED]);

test.each([
  ['both add', 'a b mine=1', 'a b theirs', 'a b theirs mine=1'],
  ['I replace one, and they remove another', 'a=1 b', 'a', 'a=1'],
  ['I remove one, and they add another', 'b', 'a b c', 'b c'],
  ['both remove the same one', 'b c=1', 'b', 'b c=1'],
  ['both add the same name', 'a b c=1', 'a b C', undefined],
  ['I replace one that they remove', 'a=1 b', 'b', undefined],
])('headers are merged by name when %s', (_, mine, theirs, merged) => {
  expect(mergeHeaders({ opened: list('a b'), mine: list(mine), theirs: list(theirs) })).toEqual(
    merged && list(merged),
  );
});
