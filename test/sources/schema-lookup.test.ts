import { beforeAll, expect, test } from '@jest/globals';
import avsc from 'avsc';
import { eventually, type Hookline, installHookline } from '../harness/index.js';
import { framed, guidOf, type MockRegistry, startRegistry } from '../harness/schema-registry.js';
import { useSources } from '../harness/source-file.js';

const SOURCES = { sales: {}, stock: {}, rows: {}, counted: { protobuf_indexes: 'with-maps' } };

let hookline: Hookline;
let registry: MockRegistry;

beforeAll(async () => {
  registry = await startRegistry();
  hookline = await installHookline({ HOOKLINE_SCHEMA_REGISTRY_URL: registry.url });
  const sources = Object.entries(SOURCES).map(([name, fields]) => ({
    topic: hookline.sourceNamed(name),
    type: { constant: 'row.changed' },
    ...fields,
  }));
  await Promise.all(sources.map(({ topic }) => hookline.kafka.createTopic(topic)));
  await useSources(hookline, sources);
  await hookline.start();
});

/** Publishes for a new tenant. `data` waits for the text of the data that arrives. */
async function publish(source: keyof typeof SOURCES, value: Buffer | string, schemaHeader?: Buffer) {
  const { tenant, receiver } = await hookline.subscriber();
  const headers = { tenant: tenant.name, ...(schemaHeader && { __value_schema_id: schemaHeader }) };
  await hookline.kafka.publish(hookline.sourceNamed(source), [{ value, headers }]);
  return { data: async () => /"data":(.*)}$/s.exec(String((await receiver.received(1))[0]!.body))![1] };
}

const dataOf = async (...record: Parameters<typeof publish>) => (await publish(...record)).data();

const rejection = (reason: string) =>
  eventually(async () => {
    const all = await hookline.api.pages<{ id: string; reason: string }>('/api/rejected-records');
    const found = all.flat().find((rejected) => rejected.reason.includes(reason));
    expect(found).toBeDefined();
    return found!;
  });

const record = (name: string, fields: Record<string, unknown>) => ({
  type: 'record',
  name,
  fields: Object.entries(fields).map(([name, type]) => ({ name, type })),
});
const avro = (name: string, fields: Record<string, unknown>) => ({
  schema: JSON.stringify(record(name, fields)),
});
const protobuf = (text: string) => ({ schemaType: 'PROTOBUF', schema: `syntax = "proto3"; ${text}` });
const hex = (digits: string) => Buffer.from(digits.replace(/[ -]/g, ''), 'hex');
const SEVEN = hex('0e');

test.concurrent("each topic's schema and its references come from its own context", async () => {
  const references = [{ name: 'Part', subject: 'part', version: 1 }];
  registry.register('part', avro('Part', { wrong: 'int' }), 101);
  registry.register('other-value', avro('Other', { wrong: 'int' }), 100);
  for (const name of ['sales', 'stock']) {
    registry.register(`:.${name}:part`, avro('Part', { [name]: 'int' }), 101);
    const subject = `:.${name}:${hookline.sourceNamed(name)}-value`;
    registry.register(subject, { ...avro(name, { part: 'Part' }), references }, 100);
  }
  const guid = guidOf(avro('stock', { part: 'Part' }));

  expect(await dataOf('sales', framed(100, SEVEN))).toBe('{"part":{"sales":7}}');
  expect(await dataOf('stock', framed(100, SEVEN))).toBe('{"part":{"stock":7}}');
  expect(await dataOf('rows', SEVEN, hex(`01 ${guid}`))).toBe('{"part":{"stock":7}}');
});

test.concurrent(
  'a subject that is named after its record is found in a context, though the default one has that id',
  async () => {
    const order = (field: string) => protobuf(`package shop; message Order { int32 ${field} = 1; }`);
    registry.register('other-value', avro('shop.Order', { wrong: 'int' }), 110);
    registry.register(
      `:.sales:${hookline.sourceNamed('sales')}-shop.Order`,
      avro('shop.Order', { right: 'int' }),
      110,
    );
    registry.register('other-value', order('wrong'), 111);
    registry.register(':.sales:shop.Order', order('right'), 111);

    expect(await dataOf('sales', framed(110, SEVEN))).toBe('{"right":7}');
    expect(await dataOf('sales', framed(111, hex('00 0807')))).toBe('{"right":7}');
  },
);

test.concurrent('a schema is named by its id in a header, or by its GUID before the data', async () => {
  const schema = protobuf('message A {} message B { int32 b = 1; }');
  registry.register('named', schema, 200);

  expect(await dataOf('rows', hex('0807'), hex('00 000000c8 0202'))).toBe('{"b":7}');
  expect(await dataOf('rows', hex(''), hex('00 000000c8 0202'))).toBe('{"b":0}');
  expect(await dataOf('rows', hex(`01 ${guidOf(schema)} 0202 0807`))).toBe('{"b":7}');
});

test.concurrent(
  'a header that names no known schema rejects its record, which can be reprocessed',
  async () => {
    const schema = avro('Late', { late: 'int' });

    await publish('rows', SEVEN, Buffer.from('12'));
    const { data } = await publish('rows', SEVEN, hex(`01 ${guidOf(schema)}`));

    await rejection("the header __value_schema_id holds neither a schema's id nor its GUID");
    const { id } = await rejection(`names schema ${guidOf(schema)}, which the registry does not have`);
    registry.register('late', schema, 300);
    await hookline.api.request('POST', `/api/rejected-records/${id}/reprocess`);
    expect(await data()).toBe('{"late":7}');
  },
);

test.concurrent(
  'a message that could be its neighbour is rejected, unless its source says how to count',
  async () => {
    const text = `message Order { map<string, string> tags = 1;
    message Paid { int32 total = 1; } message Refunded { int32 refund = 1; } }`;
    const value = framed(registry.register('nested', protobuf(text), 400), hex('040002 0807'));

    await publish('rows', value);

    await rejection('it could be Order.Paid or Order.Refunded');
    expect(await dataOf('counted', value)).toBe('{"total":7}');
  },
);

test.concurrent("Debezium's decimals, times and dates arrive plain, from Avro and from JSON", async () => {
  const row = record('Row', {
    total: record('io.debezium.data.VariableScaleDecimal', { scale: 'int', value: 'bytes' }),
    at: { type: 'long', 'connect.name': 'io.debezium.time.MicroTimestamp' },
    due: { type: 'int', 'connect.name': 'io.debezium.time.Date' },
  });
  const values = { total: { scale: 2, value: hex('07cf') }, at: 1782907200123456, due: 20635 };
  const id = registry.register('row', { schema: JSON.stringify(row) }, 500);
  const schema = { type: 'bytes', name: 'org.apache.kafka.connect.data.Decimal', parameters: { scale: '2' } };

  expect(await dataOf('rows', framed(id, avsc.Type.forSchema(row as avsc.Schema).toBuffer(values)))).toBe(
    '{"total":19.99,"at":"2026-07-01T12:00:00.123456Z","due":"2026-07-01"}',
  );
  expect(await dataOf('rows', JSON.stringify({ schema, payload: 'B88=' }))).toContain('"payload":19.99');
});
