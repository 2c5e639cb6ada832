import { expect, test } from '@jest/globals';
import { jsonArrayOf } from './json-array.js';

test.each([[[]], [['1.10']], [['{"é": "😀"}', '[]', 'null']]])('joins %j', (items: string[]) => {
  const array = jsonArrayOf(items.map((item) => Buffer.from(item)));
  expect(Buffer.from(array).toString()).toBe(`[${items.join()}]`);
});
