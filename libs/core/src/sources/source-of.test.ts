import { expect, it } from '@jest/globals';
import { sourceOf } from './source-of.js';
import { envelopeSource } from './source.js';

const sources = ['shop.*', 'shop.orders', '*'].map((topic) => envelopeSource(topic));

it.each([
  ['shop.orders', 'shop.orders'],
  ['shop.users', 'shop.*'],
  ['shop-users', '*'],
  ['workshop.users', '*'],
  ...['__consumer_offsets', '_schemas'].map((topic) => [topic, undefined]),
  ...['shared', 'endpoint.7', 'retry.30s', 'dead-letter', 'rejected', 'replay'].map((name) => [
    `hooks.${name}`,
    undefined,
  ]),
])('gives %s to the source %s', (topic, source) => {
  expect(sourceOf({ sources, prefix: 'hooks' }, topic!)?.topic).toBe(source);
});
