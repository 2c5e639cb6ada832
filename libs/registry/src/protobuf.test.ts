import { expect, it } from '@jest/globals';
import type { Counting } from './protobuf-indexes.js';
import { protobufDecoder } from './protobuf.js';

function decode(schema: string, hex: string, references: Record<string, string> = {}, counting?: Counting) {
  const text = schema.startsWith('syntax') ? schema : `syntax = "proto3"; package shop; ${schema}`;
  return protobufDecoder(text, new Map(Object.entries(references)))(
    Buffer.from(hex.replaceAll(' ', ''), 'hex'),
    counting,
  );
}

const google = (file: string, type: string) =>
  `import "google/${file}.proto"; message M { google.${type} v = 1; }`;

it.each([
  ['message M { sint64 v = 1; }', '08 ffffffffffffffffff01', '{"v":-9223372036854775808}'],
  [
    'message M { enum E { A = 0; } int64 snake_case = 1; E e = 2; bytes b = 3; optional bool o = 4; M m = 5; }',
    '',
    '{"snake_case":0,"e":"A","b":""}',
  ],
  ['message M { oneof v { int32 a = 1; int32 b = 2; } }', '0801 1000', '{"b":0}'],
  ['message M { enum E { A = 0; } E v = 1; }', '0807 1001', '{"v":7}'],
  ['syntax = "proto2"; message M { required int32 a = 1; optional int32 b = 2; }', '0800', '{"a":0}'],
  [
    'message M { map<int64, bool> v = 1; }',
    '0a0d 08ffffffffffffffffff01 1001 0a02 1001',
    '{"v":{"0":true,"-1":true}}',
  ],
  // The key's bytes spell digits.
  [
    'message M { map<fixed64, bool> v = 1; }',
    '0a09 09 3131313131313131',
    '{"v":{"3544668469065756977":false}}',
  ],
  [google('protobuf/duration', 'protobuf.Duration'), '0a02 080a', '{"v":"10s"}'],
  [google('protobuf/timestamp', 'protobuf.Timestamp'), '0a00', '{"v":"1970-01-01T00:00:00.000Z"}'],
  [
    google('protobuf/wrappers', 'protobuf.UInt64Value'),
    '0a0b 08ffffffffffffffffff01',
    '{"v":18446744073709551615}',
  ],
  [
    google('protobuf/struct', 'protobuf.Struct'),
    '0a12 0a07 0a0161 12022001 0a07 0a0162 12020800',
    '{"v":{"a":true,"b":null}}',
  ],
  [google('type/dayofweek', 'type.DayOfWeek'), '0807', '{"v":"SUNDAY"}'],
  [google('type/datetime', 'type.TimeZone'), '0a00', '{"v":{"id":"","version":""}}'],
  [
    'import "confluent/types/decimal.proto"; message M { confluent.type.Decimal v = 1; }',
    '0a05 0a01ff 1802',
    '{"v":-0.01}',
  ],
])('reads %s', (schema, hex, json) => {
  expect(decode(schema, `00${hex}`)).toBe(json);
});

it('counts only the messages of the file itself in its indexes', () => {
  const schema = `import "other.proto"; enum E { A = 0; } message First { Other o = 1; }
    message Second { enum F { B = 0; } message X {} message Y { bool y = 1; } }`;
  const references = { 'other.proto': 'syntax = "proto3"; package shop; message Other { bool other = 1; }' };

  expect(decode(schema, '00 0a00', references)).toBe('{"o":{"other":false}}');
  expect(decode(schema, '040202', references)).toBe('{"y":false}');
  expect(() => decode(schema, '0204', references)).toThrow('names a message that the schema does not have');
  expect(() => decode(schema, '01', references)).toThrow('names no message');
});

it('reads a schema that defines and uses options of its own', () => {
  const rules = `syntax = "proto2"; package rules; import "google/protobuf/descriptor.proto";
    extend google.protobuf.FieldOptions { optional Rule rule = 1071; }
    message Rule { optional int32 min = 1; optional google.protobuf.FieldDescriptorProto.Type kind = 2; }`;
  const schema = `import "rules.proto"; import "confluent/meta.proto";
    message M { int32 v = 1 [(rules.rule).min = 1, (confluent.field_meta) = { params: [{ key: "a", value: "b" }] }]; int32 zero = 2; }`;

  expect(decode(schema, '00 0801', { 'rules.proto': rules })).toBe('{"v":1,"zero":0}');
});

const field = (number: number, content: string | Buffer) =>
  Buffer.concat([Buffer.from([number * 8 + 2, content.length]), Buffer.from(content)]);

it.each([
  ['protobuf/any', 'protobuf.Any', {}],
  ['protobuf/api', 'protobuf.Api', { methods: [] }],
  ['protobuf/descriptor', 'protobuf.FileDescriptorProto', { message_type: [] }],
  ['protobuf/empty', 'protobuf.Empty', {}],
  ['protobuf/field_mask', 'protobuf.FieldMask', ''],
  ['protobuf/source_context', 'protobuf.SourceContext', { file_name: '' }],
  ['protobuf/type', 'protobuf.EnumValue', { name: '', number: 0 }],
  ['type/color', 'type.Color', { red: 0 }],
  ['type/date', 'type.Date', { year: 0 }],
  ['type/decimal', 'type.Decimal', { value: '' }],
  ['type/expr', 'type.Expr', { expression: '' }],
  ['type/fraction', 'type.Fraction', { numerator: 0 }],
  ['type/interval', 'type.Interval', {}],
  ['type/latlng', 'type.LatLng', { latitude: 0 }],
  ['type/money', 'type.Money', { currency_code: '' }],
  ['type/phone_number', 'type.PhoneNumber', { extension: '' }],
  ['type/postal_address', 'type.PostalAddress', { address_lines: [] }],
  ['type/quaternion', 'type.Quaternion', { w: 0 }],
  ['type/timeofday', 'type.TimeOfDay', { hours: 0 }],
])('has google/%s built in', (file, type, v) => {
  expect(JSON.parse(decode(google(file, type), '00 0a00'))).toMatchObject({ v });
});

it.each([
  [google('type/month', 'type.Month'), '0807', '"JULY"'],
  [google('type/calendar_period', 'type.CalendarPeriod'), '0801', '"DAY"'],
  [google('protobuf/struct', 'protobuf.NullValue'), '', 'null'],
  [
    'import "confluent/type/variant.proto"; message M { confluent.type.Variant v = 1; }',
    '0a00',
    '{"metadata":"","value":""}',
  ],
  [
    'import "confluent/type/decimal.proto"; import "confluent/types/decimal.proto"; message M { confluent.type.Decimal v = 1; }',
    '0a03 0a0107',
    '7',
  ],
  [
    google('protobuf/field_mask', 'protobuf.FieldMask'),
    field(1, Buffer.concat([field(1, 'user.display_name'), field(1, 'photo')])).toString('hex'),
    '"user.displayName,photo"',
  ],
])('reads the built-in type of %s', (schema, hex, json) => {
  expect(decode(schema, `00${hex}`)).toBe(`{"v":${json}}`);
});

const any = (name: string, bytes: Buffer) => Buffer.concat([field(1, `t/${name}`), field(2, bytes)]);
const card = any('shop.Card', field(1, '4242'));

it.each([
  [card, { '@type': 't/shop.Card', last_four: '4242' }],
  [
    any('google.protobuf.Duration', Buffer.from([8, 3])),
    { '@type': 't/google.protobuf.Duration', value: '3s' },
  ],
  [any('google.protobuf.Empty', Buffer.alloc(0)), { '@type': 't/google.protobuf.Empty' }],
  [
    any('google.protobuf.Any', card),
    { '@type': 't/google.protobuf.Any', value: { '@type': 't/shop.Card', last_four: '4242' } },
  ],
  [any('Card', Buffer.from([8, 3])), { '@type': 't/Card', value: 'CAM=' }],
  [any('constructor', Buffer.from([8, 3])), { '@type': 't/constructor', value: 'CAM=' }],
])('unpacks an Any whose type it has, and keeps the bytes of another: %#', (bytes, v) => {
  const schema = `${google('protobuf/any', 'protobuf.Any')} message Card { string last_four = 1; }`;

  expect(JSON.parse(decode(schema, `00${field(1, bytes).toString('hex')}`))).toEqual({ v });
});

it('follows public imports, also from a file that has nothing else', () => {
  const references = {
    'all.proto': 'syntax = "proto3"; import public "card.proto";',
    'card.proto': 'syntax = "proto3"; package pay; message Card { bool is_valid = 1; }',
    'loop.proto': 'syntax = "proto3"; import public "loop.proto";',
  };

  expect(decode('import "all.proto"; message M { pay.Card v = 1; }', '00 0a00', references)).toBe(
    '{"v":{"is_valid":false}}',
  );
  expect(decode('import public "all.proto";', '00 0801', references)).toBe('{"is_valid":true}');
  expect(decode('import public "google/type/decimal.proto";', '00')).toBe('{"value":""}');
  expect(() => decode('import public "loop.proto";', '00', references)).toThrow('does not have');
});

const MAP = 'map<string, string> tags = 1;';
const DIFFERENT = 'message Paid { int32 total = 1; } message Sent { string carrier = 1; }';
const ALIKE = 'message Paid { int32 total = 1; } message Refunded { int32 refund = 1; }';
const ENTRY = 'message TagsEntry { option map_entry = true; string key = 1; string value = 2; }';
const nested = (index: number) => `04 00 0${2 * index}`;

it.each<[string, string, number, Counting?]>([
  ['after a map, counted with it', `${MAP} ${DIFFERENT}`, 1],
  ['after a map, counted without it', `${MAP} ${DIFFERENT}`, 0],
  ['last, after a map', `${MAP} message Sent {} message Paid { int32 total = 1; }`, 2],
  ['after two maps', `${MAP} map<int32, M> more = 2; ${DIFFERENT}`, 2],
  ['between maps that the registry printed first', `${MAP} map<int32, M> more = 2; ${DIFFERENT}`, 1],
  ['before a map', `message Refunded { int32 refund = 1; } message Paid { int32 total = 1; } ${MAP}`, 1],
  ['after a map that is spelt out', `repeated TagsEntry tags = 1; ${ENTRY} ${ALIKE}`, 1],
  ['after an enum and a oneof', `enum E { A = 0; } oneof message { int32 a = 1; } ${ALIKE}`, 0],
  [
    'after comments and options that look like maps',
    `/* map< */ string map = 1 [(o) = { message { a: "map<{" } }]; message X { ${MAP} } ${ALIKE}`,
    1,
  ],
  ['beside its like, as its source counts', `${MAP} ${ALIKE}`, 1, 'with-maps'],
  ['beside its like, as its source counts', `${MAP} ${ALIKE}`, 0, 'without-maps'],
])('finds a nested message %s', (...[, body, index, counting]) => {
  expect(decode(`message M { ${body} }`, `${nested(index)} 0807`, {}, counting)).toBe('{"total":7}');
});

it.each([0, 1])('finds a nested message after a group, at index %i', (index) => {
  const schema = `syntax = "proto2";
    message M { optional group G = 1 { optional int32 g = 2; } message Paid { optional int32 total = 1; } }`;

  expect(decode(schema, `${nested(index)} 0807`)).toBe('{"total":7}');
});

it('tells neighbours apart by the messages inside them', () => {
  const schema = `message M { ${MAP} message A { X a = 1; } message B { Y b = 1; } }
    message X { int32 x = 1; } message Y { int32 y = 2; }`;

  expect(decode(schema, `${nested(1)} 0a02 0807`)).toBe('{"a":{"x":7}}');
  expect(decode(schema, `${nested(1)} 0a02 1007`)).toBe('{"b":{"y":7}}');
});

it('rejects a record that could be either of two nested messages, or that names a map', () => {
  expect(() => decode(`message M { ${MAP} ${ALIKE} }`, `${nested(1)} 0807`)).toThrow(
    'it could be shop.M.Paid or shop.M.Refunded',
  );
  expect(() => decode(`message M { ${ENTRY} ${ALIKE} }`, nested(0))).toThrow('does not have');
});
