import { expect, it } from '@jest/globals';
import { protobufDecoder } from './protobuf.js';

function decode(schema: string, hex: string, references: Record<string, string> = {}) {
  const text = schema.startsWith('syntax') ? schema : `syntax = "proto3"; package shop; ${schema}`;
  return protobufDecoder(
    text,
    new Map(Object.entries(references)),
  )(Buffer.from(hex.replaceAll(' ', ''), 'hex'));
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
