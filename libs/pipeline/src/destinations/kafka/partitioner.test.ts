import { expect, it } from '@jest/globals';
import { partitionOf } from './partitioner.js';

it("gives what Kafka 4.1's Java client gives", () => {
  const keys = ['a', 'ab', 'abc', 'order-7', 'naïve key 💳'];
  expect(keys.map((key) => partitionOf(Buffer.from(key), 1000))).toEqual([524, 434, 107, 857, 719]);
});
