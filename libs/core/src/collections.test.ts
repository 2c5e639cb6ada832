import { expect, it } from '@jest/globals';
import { takeBatch } from './collections.js';

it("gives a batch's places to tenants in turn, and goes on from there in the next", () => {
  const items = ['a1', 'a2', 'a3', 'a4', 'b1', 'c1', 'b2'];
  const take = () => takeBatch(items, { items: 2, tenantOf: (item) => item[0]! }).join(' ');

  expect([take(), take(), take(), take()]).toEqual(['a1 b1', 'c1 a2', 'b2 a3', 'a4']);
});

it('keeps an item that tenants share in the order of each', () => {
  const items = ['a1', 'a2', 'ab3', 'b4', 'c1', 'c2'];
  const take = () =>
    takeBatch(items, { items: 3, tenantOf: (item) => Array.from(item.slice(0, -1)) }).join(' ');

  expect([take(), take()]).toEqual(['a1 c1 a2', 'c2 ab3 b4']);
});

it.each([
  ['cuts a backlog short beside a tenant with few', 'aaaaab', ['aba', 'aaa']],
  ['does the same when not all fit', 'aaaaaaaaabb', ['abab', 'aaaaaaa']],
  ['fills the batch for one tenant', 'aaaaaaaaa', ['aaaaaaaa', 'a']],
  ['fills it for tenants that all have many', 'aaaabbb', ['aaaabbb']],
  ['leaves few as they are', 'aabbc', ['aabbc']],
])('%s', (_, queue, expected) => {
  const items = Array.from(queue);
  const batches = [];
  while (items.length > 0) {
    batches.push(takeBatch(items, { items: 8, tenantOf: String, fewItems: 2 }).join(''));
  }

  expect(batches).toEqual(expected);
});

it('takes a sixteenth of a long backlog, even beside a tenant with few', () => {
  const items = [...Array<string>(159).fill('a'), 'b'];

  expect(takeBatch(items, { items: 100, tenantOf: String, fewItems: 2 }).join('')).toBe('abaaaaaaaaa');
});
