import { expect, it } from '@jest/globals';
import { Json } from '../event/json.js';
import { withPlainConnectValues } from './connect-json.js';

function plain(schema: unknown, payload: string) {
  const json = Json.read(Buffer.from(`{"schema":${JSON.stringify(schema)},"payload":${payload}}`), 'it');
  return String(withPlainConnectValues(json).member('payload')!.bytes);
}

const connect = (name: string) => ({ type: 'int64', name: `org.apache.kafka.connect.data.${name}` });
const debezium = (name: string) => ({ type: 'int64', name: `io.debezium.time.${name}` });
const decimal = (scale?: string) => ({ ...connect('Decimal'), type: 'bytes', parameters: { scale } });
const variable = { type: 'struct', name: 'io.debezium.data.VariableScaleDecimal' };
const arrayOf = (items: unknown) => ({ type: 'array', items });

it.each<[unknown, string, string]>([
  [decimal('2'), '"B88="', '19.99'],
  [decimal('2'), '"+DE="', '-19.99'],
  [decimal('-2'), '"B88="', '199900'],
  [decimal('4'), '"f////////////////////w=="', '17014118346046923173168730371588410.5727'],
  [decimal('2'), '12345678901234567890.10', '12345678901234567890.10'],
  [decimal('2'), 'null', 'null'],
  [variable, '{"scale":2,"value":"B88="}', '19.99'],
  [variable, 'null', 'null'],
  [connect('Date'), '20635', '"2026-07-01"'],
  [connect('Time'), '45296789', '"12:34:56.789"'],
  [connect('Timestamp'), '-1', '"1969-12-31T23:59:59.999Z"'],
  [debezium('Date'), '-1', '"1969-12-31"'],
  [debezium('Time'), '0', '"00:00:00.000"'],
  [debezium('MicroTime'), '-3020399000001', '"-838:59:59.000001"'],
  [debezium('NanoTime'), '86399999999999', '"23:59:59.999999999"'],
  [debezium('Timestamp'), '1782907200123', '"2026-07-01T12:00:00.123Z"'],
  [debezium('MicroTimestamp'), '1782907200123456', '"2026-07-01T12:00:00.123456Z"'],
  [debezium('NanoTimestamp'), '1782907200123456789', '"2026-07-01T12:00:00.123456789Z"'],
  // Postgres's infinity.
  [debezium('MicroTimestamp'), '9223372036825200000', '9223372036825200000'],
  [debezium('MicroDuration'), '9007199254740993', '9007199254740993'],
  [debezium('Date'), '"2026-07-01"', '"2026-07-01"'],
  [arrayOf(arrayOf(decimal('1'))), '[["AQ==", null], []]', '[[0.1, null], []]'],
  [{ type: 'map', keys: { type: 'string' }, values: decimal('0') }, '{"é":"AQ=="}', '{"é":1}'],
  [{ type: 'map', keys: connect('Date'), values: decimal('0') }, '[[0,"AQ=="]]', '[["1970-01-01",1]]'],
])('makes %j plain: %s', (schema, payload, expected) => {
  expect(plain(schema, payload)).toBe(expected);
});

it('keeps every byte around what it converts', () => {
  const schema = { type: 'struct', fields: [null, { field: 'n' }, { ...decimal('2'), field: 'total' }] };

  expect(plain(schema, '{ "n": 9007199254740993.0, "total": "B88=", "é": "\\u00e9" }')).toBe(
    '{ "n": 9007199254740993.0, "total": 19.99, "é": "\\u00e9" }',
  );
});

it.each<[string, unknown, string]>([
  ['not base64', decimal('2'), '"19.99"'],
  ['not base64', decimal('2'), '""'],
  ['not base64', variable, '7'],
  ['no whole number as its scale', decimal(), '"B88="'],
  ['no whole number as its scale', variable, '{"scale":null,"value":"B88="}'],
  ['too long', variable, '{"scale":2000000000,"value":"B88="}'],
  ['over 8 MiB', arrayOf(decimal('1000')), JSON.stringify(Array(10_000).fill('AQ=='))],
  ['nests over 32 deep', Array(40).fill(0).reduce(arrayOf, decimal('2')), '[]'],
])('rejects a value with the reason: %s', (reason, schema, payload) => {
  expect(() => plain(schema, payload)).toThrow(reason);
});
