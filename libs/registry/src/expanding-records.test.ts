import { expect, it } from '@jest/globals';
import { avroDecoder } from './avro.js';
import { protobufDecoder } from './protobuf.js';

it('refuses an Avro record of no bytes whose nested records double at each level', () => {
  let schema: object = { type: 'record', name: 'r0', fields: [{ name: 'a', type: 'null' }] };
  for (let level = 1; level <= 40; level++) {
    const fields = [schema, `r${level - 1}`].map((type, index) => ({ name: `field_${index}`, type }));
    schema = { type: 'record', name: `r${level}`, fields };
  }

  expect(() => avroDecoder(JSON.stringify(schema), [])(Buffer.alloc(0))).toThrow('over 8 MiB');
});

it('stops decoding a Protobuf record of many empty messages, and decodes the next', () => {
  const lists = Array.from({ length: 500 }, (_, n) => `repeated int32 list_${n} = ${n + 1};`).join('');
  const schema = `syntax = "proto3"; message Order { repeated Line lines = 1; } message Line { ${lists} }`;
  const decode = protobufDecoder(schema, new Map());
  const orderOf = (lines: number) => Buffer.from(`00${'0a00'.repeat(lines)}`, 'hex');

  // Decoded whole, it would be 250 million lists.
  expect(() => decode(orderOf(500_000))).toThrow('over 8 MiB');
  expect(JSON.parse(decode(orderOf(2)))).toMatchObject({ lines: { length: 2 } });
});
