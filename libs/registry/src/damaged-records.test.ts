import { afterEach, expect, it, jest } from '@jest/globals';
import avsc from 'avsc';
import fc from 'fast-check';
import protobuf from 'protobufjs';
import { Unreadable } from '#core';
import { SchemaRegistry } from './schema-registry.js';

afterEach(() => void jest.restoreAllMocks());

/** Gives a record's JSON, or the `Unreadable` that it is rejected with. */
async function readerOf(schemaType: string, schema: string) {
  jest
    .spyOn(globalThis, 'fetch')
    .mockImplementation(() => Promise.resolve(Response.json({ schemaType, schema })));
  const registry = new SchemaRegistry('http://127.0.0.1');
  const header = Buffer.from([0, 0, 0, 0, 1]);
  await registry.prepareFor([{ id: 1, subject: 'orders-value' }]);
  return (payload: Uint8Array): unknown => {
    try {
      const record = { topic: 'orders', value: Buffer.concat([header, payload]), headers: new Map() };
      return JSON.parse(String(registry.decode(record as never, 'value')));
    } catch (error) {
      if (error instanceof Unreadable) return error;
      throw error;
    }
  };
}

const arrayOf = (items: unknown) => ({ type: 'array', items });
const recordOf = (fields: Record<string, unknown>) =>
  JSON.stringify({
    type: 'record',
    name: 'M',
    fields: Object.entries(fields).map(([name, type]) => ({ name, type })),
  });

const AVRO = recordOf({
  list: arrayOf(arrayOf('long')),
  nulls: arrayOf('null'),
  map: { type: 'map', values: 'double' },
  next: ['null', 'M'],
  text: 'string',
});
const PROTO = `syntax = "proto3";
  message M { repeated int64 list = 1; map<int64, double> map = 2; M next = 3; string text = 4; }`;
const inner = { list: [], nulls: [], map: {}, next: null, text: 'inner' };
const outer = { nulls: [null], map: { 1: 0.5 }, next: inner, text: 'é, and more' };
const message = protobuf.parse(PROTO).root.lookupType('M');

it.each([
  [
    'AVRO',
    AVRO,
    avsc.Type.forSchema(JSON.parse(AVRO) as avsc.Schema).toBuffer({ ...outer, list: [[1, -300], []] }),
  ],
  ['PROTOBUF', PROTO, Buffer.from([0, ...message.encode({ ...outer, list: [1, -300] }).finish()])],
])(
  'damaged %s gives JSON or a rejection, and nothing else',
  async (type, schema, whole) => {
    const read = await readerOf(type, schema);
    const inserted = fc.oneof(
      fc.uint8Array({ maxLength: 4 }),
      fc.nat(10).map((n) => Uint8Array.from([...Array<number>(n).fill(0xfe), 1])),
    );
    const damage = fc.tuple(fc.nat(whole.length), fc.nat(3), inserted);

    const results = fc
      .sample(fc.array(damage, { minLength: 1, maxLength: 3 }), { seed: 1, numRuns: 3000 })
      .map((all) =>
        read(
          Uint8Array.from(
            all.reduce((bytes, [at, removed, added]) => bytes.toSpliced(at, removed, ...added), [...whole]),
          ),
        ),
      );

    expect(results.filter((result) => result instanceof Unreadable).length).toBeGreaterThan(
      results.length / 2,
    );
    expect(read(whole)).toMatchObject({ text: outer.text });
    expect(read(whole.subarray(0, -1))).toBeInstanceOf(Unreadable);
  },
  20_000,
);

const wide = Array.from({ length: 500 }, (_, n) => `field_${n}`);

it.each(
  [
    ['text that is not UTF-8', 'AVRO', '"string"', '02ff', 'not UTF-8'],
    ['a boolean of 2', 'AVRO', '"boolean"', '02', 'neither true nor false'],
    ['a long of 65 bits', 'AVRO', '"long"', 'ffffffffffffffffff03', 'over 64 bits'],
    ['bytes past its end', 'AVRO', '"long"', '0202', 'past its end'],
    ['a huge count', 'AVRO', JSON.stringify(arrayOf('null')), 'feffffffffffffff7f00', 'more items'],
    [
      'counts that multiply',
      'AVRO',
      JSON.stringify(arrayOf(arrayOf('null'))),
      `${'02a09c0100'.repeat(200_000)}00`,
      'more items',
    ],
    ['endless nesting', 'AVRO', recordOf({ next: ['null', 'M'] }), '02'.repeat(500_000), 'call stack'],
    [
      'items that are far longer as JSON',
      'AVRO',
      JSON.stringify(arrayOf({ type: 'enum', name: 'E', symbols: [wide.join('')] })),
      `80897a${'00'.repeat(1_000_001)}`,
      'over 8 MiB',
    ],
    [
      'items that are far longer as JSON',
      'PROTOBUF',
      `syntax = "proto3"; message M { repeated W w = 1; } message W { ${wide.map((name, n) => `bool ${name} = ${n + 1};`).join(' ')} }`,
      `00${'0a00'.repeat(100_000)}`,
      'over 8 MiB',
    ],
  ].map(([what, type, schema, hex, reason]) => ({ what, type, schema, hex, reason })),
)(
  'rejects $type with $what',
  async ({ type, schema, hex, reason }) => {
    const read = await readerOf(type!, schema!);

    expect(String(read(Buffer.from(hex!, 'hex')))).toContain(reason);
  },
  20_000,
);
