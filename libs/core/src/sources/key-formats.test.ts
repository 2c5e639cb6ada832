import { expect, it } from '@jest/globals';
import { read, rejected } from '../../test/records.js';

const withKey = (hex: string, key_format?: string) =>
  read({ type: 'topic', id: 'key', key_format }, { key: Buffer.from(hex, 'hex') });
const uuid = '00112233-4455-6677-8899-aabbccddeeff';

it.each([
  '00000000000004d2',
  '0000000000000001',
  '0000000001000000',
  '00000007',
  '01020304',
  'ffffffffffffffff',
])('the key %s is not text, so it is hex', (hex) => expect(withKey(hex)).toMatchObject({ id: hex }));

it.each([
  ['number', '00000000000004d2', '1234'],
  ['number', '7fffffffffffffff', '9223372036854775807'],
  ['number', 'ffffffff', '-1'],
  ['number', '41424344', '1094861636'],
  ['hex', '41424344', '41424344'],
  ['uuid', uuid.replaceAll('-', ''), uuid],
  ['uuid', Buffer.from(uuid.toUpperCase()).toString('hex'), uuid],
])('as a %s, the key %s is the id and the ordering key %s', (format, hex, text) => {
  expect(withKey(hex, format)).toMatchObject({ id: text, key: text });
});

it.each(['number', 'uuid'])('a key that is not a %s is rejected', (format) => {
  expect(withKey('010203', format)).toEqual(rejected('but key_format says'));
});
