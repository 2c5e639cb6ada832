import { expect, it } from '@jest/globals';
import { jsonSchemaDecoder } from './connect-json.js';

const decode = (schema: unknown, json: Buffer) => String(jsonSchemaDecoder(JSON.stringify(schema))(json));

it("makes Connect's logical types plain under a JSON Schema", () => {
  const total = {
    type: 'number',
    title: 'org.apache.kafka.connect.data.Decimal',
    'connect.parameters': { scale: '2' },
  };
  const day = { type: 'integer', title: 'io.debezium.time.Date' };
  const properties = {
    total: { oneOf: [{ type: 'null' }, total] },
    days: { type: 'array', items: day },
    due: { type: 'object', additionalProperties: day },
    either: { oneOf: [day, { type: 'integer' }] },
  };
  const record = '{"total":"B88=","days":[20635],"due":{"a":0},"either":1,"n":9007199254740993}';

  expect(decode({ type: 'object', properties }, Buffer.from(record))).toBe(
    '{"total":19.99,"days":["2026-07-01"],"due":{"a":"1970-01-01"},"either":1,"n":9007199254740993}',
  );
  expect(() => decode({ properties }, Buffer.from('{"a":"\xff"}', 'latin1'))).toThrow('not valid UTF-8');
});
