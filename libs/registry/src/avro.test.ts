import { expect, it } from '@jest/globals';
import avsc from 'avsc';
import fc from 'fast-check';
import { avroDecoder } from './avro.js';

interface Shape {
  schema: unknown;
  /** Pairs of what avsc writes and the JSON that it must become. */
  values: fc.Arbitrary<[unknown, string]>;
}

const exactLong = avsc.types.LongType.__with({
  fromBuffer: (bytes: Buffer) => bytes.readBigInt64LE(),
  toBuffer: (value: bigint) => Buffer.from(BigInt64Array.of(value).buffer),
  fromJSON: BigInt,
  toJSON: Number,
  isValid: (value: unknown) => typeof value === 'bigint',
  compare: (a: bigint, b: bigint) => Number(a - b),
});

const encode = (schema: unknown, value: unknown) =>
  avsc.Type.forSchema(schema as avsc.Schema, { registry: { long: exactLong } }).toBuffer(value);
const decode = (schema: unknown, bytes: Buffer) => avroDecoder(JSON.stringify(schema), [])(bytes);

let names = 0;
const text = fc.string({ unit: 'binary' });
const bytes = (length?: number) =>
  fc.uint8Array({ minLength: length, maxLength: length }).map((array) => Buffer.from(array));
const base64 = (value: Buffer) => `"${value.toString('base64')}"`;
const leaf = <T>(
  schema: unknown,
  values: fc.Arbitrary<T>,
  json: (value: T) => string = JSON.stringify,
): Shape => ({
  schema,
  values: values.map((value) => [value, json(value)]),
});
const objectOf = (members: [string, [unknown, string]][]): [unknown, string] => [
  Object.fromEntries(members.map(([name, [value]]) => [name, value])),
  `{${members.map(([name, [, json]]) => `${JSON.stringify(name)}:${json}`).join()}}`,
];

const leaves = fc.nat(8).map(
  (kind) =>
    [
      leaf('null', fc.constant(null)),
      leaf('boolean', fc.boolean()),
      leaf('int', fc.integer()),
      leaf(
        'long',
        fc.tuple(fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n), fc.bigInt(0n, 20n)).map(([n, shift]) => n >> shift),
        String,
      ),
      leaf('double', fc.double({ noNaN: true, noDefaultInfinity: true })),
      leaf('string', text),
      leaf('bytes', bytes(), base64),
      leaf({ type: 'fixed', name: `F${names++}`, size: 3 }, bytes(3), base64),
      leaf({ type: 'enum', name: `E${names++}`, symbols: ['A', 'B'] }, fc.constantFrom('A', 'B')),
    ][kind]!,
);

function recordOf(fields: Shape[]): Shape {
  return {
    schema: {
      type: 'record',
      name: `R${names++}`,
      fields: fields.map(({ schema }, n) => ({ name: `f${n}`, type: schema })),
    },
    values: fc
      .tuple(...fields.map(({ values }) => values))
      .map((all) => objectOf(all.map((one, n) => [`f${n}`, one]))),
  };
}

function shapes(depth: number): fc.Arbitrary<Shape> {
  if (depth === 0) return leaves;
  const inner = shapes(depth - 1);
  return fc.oneof(
    leaves,
    fc.array(inner, { maxLength: 4 }).map(recordOf),
    inner.map(({ schema, values }): Shape => ({
      schema: { type: 'array', items: schema },
      values: fc
        .array(values)
        .map((items) => [items.map(([value]) => value), `[${items.map(([, json]) => json).join()}]`]),
    })),
    inner.map(({ schema, values }) => ({
      schema: { type: 'map', values: schema },
      values: fc
        .uniqueArray(
          fc.tuple(
            text.map((key) => `k${key}`),
            values,
          ),
          { selector: ([key]) => key },
        )
        .map(objectOf),
    })),
    inner
      .map((shape) => recordOf([shape]))
      .map(({ schema, values }) => ({
        schema: ['null', schema],
        values: fc.oneof(values, fc.constant<[unknown, string]>([null, 'null'])),
      })),
  );
}

it('reads whatever avsc writes', () => {
  const cases = shapes(3)
    .map((shape) => recordOf([shape]))
    .chain(({ schema, values }) => fc.tuple(fc.constant(schema), values));
  fc.assert(
    fc.property(cases, ([schema, [value, json]]) => {
      expect(decode(schema, encode(schema, value))).toBe(json);
    }),
    { seed: 1, numRuns: 500 },
  );
});

const decimal = (scale: number) => ({ type: 'bytes', logicalType: 'decimal', precision: 38, scale });
const time = (logicalType: string) => ({ type: 'long', logicalType });
const hex = (digits: string) => Buffer.from(digits, 'hex');

it.each<[unknown, unknown, string]>([
  [decimal(2), hex('ff'), '-0.01'],
  [decimal(2), hex('0080'), '1.28'],
  [decimal(0), hex('80'.padEnd(32, '0')), String(-(2n ** 127n))],
  [{ ...decimal(3), type: 'fixed', name: 'D', size: 2 }, hex('fc18'), '-1.000'],
  [
    { type: 'fixed', name: 'U', size: 16, logicalType: 'uuid' },
    hex('ab'.repeat(16)),
    '"abababab-abab-abab-abab-abababababab"',
  ],
  [{ type: 'int', logicalType: 'date' }, 2 ** 31 - 1, '2147483647'],
  ['float', 0.1, '0.1'],
  ['double', NaN, '"NaN"'],
])('gives %j exactly', (schema, value, json) => {
  expect(decode(schema, encode(schema, value))).toBe(json);
});

it.each([
  ['timestamp-millis', -1n, '"1969-12-31T23:59:59.999Z"'],
  ['timestamp-nanos', 2n ** 63n - 1n, '"2262-04-11T23:47:16.854775807Z"'],
  ['local-timestamp-micros', 1000n, '"1970-01-01T00:00:00.001"'],
  ['timestamp-millis', 2n ** 63n - 1n, '9223372036854775807'],
])('gives a %s exactly', (logicalType, value, json) => {
  expect(decode(time(logicalType), encode('long', value))).toBe(json);
});

it('reads a record that holds itself, blocks that give their size, and bare bytes', () => {
  const list = { type: 'record', name: 'a.Node', fields: [{ name: 'next', type: ['null', 'Node'] }] };
  expect(decode(list, hex('0200'))).toBe('{"next":{"next":null}}');
  expect(decode({ type: 'array', items: 'int' }, hex('03040204020600'))).toBe('[1,2,3]');
  expect(decode('bytes', hex('ffff'))).toBe('"//8="');
});

const named = (type: string, name: string) => ({ type, 'connect.version': 1, 'connect.name': name });
const variableScale = {
  type: 'record',
  name: 'VariableScaleDecimal',
  namespace: 'io.debezium.data',
  fields: [
    { name: 'scale', type: 'int' },
    { name: 'value', type: 'bytes' },
  ],
};
const price = { scale: 2, value: hex('07cf') };

it.each<[unknown, unknown, string]>([
  [variableScale, price, '19.99'],
  [{ ...variableScale, fields: variableScale.fields.toReversed() }, price, '19.99'],
  [{ ...variableScale, namespace: 'shop' }, price, '{"scale":2,"value":"B88="}'],
  [named('int', 'io.debezium.time.Date'), 20635, '"2026-07-01"'],
  [named('long', 'io.debezium.time.MicroTimestamp'), 1782907200123456n, '"2026-07-01T12:00:00.123456Z"'],
  [named('long', 'io.debezium.time.NanoTimestamp'), 1782907200123456789n, '"2026-07-01T12:00:00.123456789Z"'],
  [named('long', 'io.debezium.time.MicroTime'), 45296000001n, '"12:34:56.000001"'],
  [named('string', 'io.debezium.time.Date'), 'today', '"today"'],
  [
    { ...named('bytes', 'org.apache.kafka.connect.data.Decimal'), 'connect.parameters': { scale: '2' } },
    price.value,
    '19.99',
  ],
  [{ ...decimal(0), scale: '2' }, price.value, '19.99'],
  [{ type: 'bytes', logicalType: 'big-decimal' }, hex('0407cf04'), '19.99'],
  [{ type: 'int', logicalType: 'time-millis' }, 45296789, '"12:34:56.789"'],
])('makes the logical type %j plain', (schema, value, json) => {
  const isLong = typeof value === 'bigint';
  expect(decode(schema, encode(isLong ? 'long' : schema, value))).toBe(json);
});

it("finds Debezium's types in unions, arrays and maps, and by name", () => {
  const byName = 'io.debezium.data.VariableScaleDecimal';
  const fields = [
    { name: 'first', type: ['null', variableScale] },
    { name: 'list', type: { type: 'array', items: byName } },
    { name: 'map', type: { type: 'map', values: ['null', byName] } },
  ];
  const schema = { type: 'record', name: 'shop.Row', fields };

  expect(decode(schema, encode(schema, { first: price, list: [price], map: { a: price, b: null } }))).toBe(
    '{"first":19.99,"list":[19.99],"map":{"a":19.99,"b":null}}',
  );
});
