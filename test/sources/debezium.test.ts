import { beforeAll, expect, test } from '@jest/globals';
import { rejectedIds } from '../harness/belongings.js';
import { runCommand } from '../harness/command.js';
import { avroEncoding, change, payment, paymentsSource } from '../harness/debezium.js';
import { findingsFor } from '../harness/doctor.js';
import { eventually, expectProblem, installHookline, type Hookline } from '../harness/index.js';
import { placesHolding } from '../harness/marker.js';
import { startRegistry, type MockRegistry } from '../harness/schema-registry.js';
import { useSources } from '../harness/source-file.js';

const MARKER = 'card-4111-1111-1111-1111';

let hookline: Hookline;
let registry: MockRegistry;
let payments: string;
let orders: string;

beforeAll(async () => {
  registry = await startRegistry();
  hookline = await installHookline({ HOOKLINE_SCHEMA_REGISTRY_URL: registry.url });
  [payments, orders] = [hookline.sourceNamed('payments'), hookline.sourceNamed('orders')];
  await Promise.all([payments, orders].map((topic) => hookline.kafka.createTopic(topic)));
  const data = { $from: 'value', $omit: ['card', 'pinn'] };
  await useSources(hookline, [
    paymentsSource(payments),
    { topic: orders, type: { constant: 'order.made' }, data },
  ]);
  await hookline.start();
});

const reprocess = (id: string) => hookline.api.request('POST', `/api/rejected-records/${id}/reprocess`);

test.concurrent.each(['json', 'connect', 'avro'] as const)(
  'changes in %s become events, once each',
  async (name) => {
    const { tenant, receiver } = await hookline.subscriber(200, { ordered: true });
    const encoding = name === 'avro' ? avroEncoding(registry, payments) : name;
    const made = payment({ merchant_id: tenant.name, amount: 2n ** 63n - 1n, card_number: MARKER });
    const paid = { ...made, status: 'paid' };
    const paying = () => change(made, paid, { encoding, lsn: 7 });
    const deletion = change(paid, null, { encoding });

    await hookline.kafka.publish(payments, [
      change(null, made, { encoding, op: 'r' }),
      change(null, made, { encoding }),
      change({ ...made, card_number: null }, made, { encoding }),
      ...[paying(), paying(), deletion],
      { key: deletion.key, value: null },
    ]);

    const dataOf = (status: string) =>
      `"data":{"id":9007199254740993,"amount":9223372036854775807,"currency":"EUR","status":"${status}"}`;
    const expected = [
      ['payment.created', dataOf('pending')],
      ['payment.paid', dataOf('paid')],
      ['payment.deleted', dataOf('paid')],
    ];
    await eventually(() =>
      expect(
        receiver.requests.map(({ body }) =>
          [/"type":"(.*?)"/, /("data":.*?\})/].map((part) => part.exec(String(body))?.[1]),
        ),
      ).toEqual(expected),
    );
  },
);

test('a rejected record keeps no copy, and is read again from its topic', async () => {
  const { tenant, receiver } = await hookline.subscriber();
  const row = payment({ merchant_id: tenant.name, card_number: MARKER });
  const order = JSON.stringify({ tenant: tenant.name, total: 5, card: MARKER });
  const setSchema = (schema: object) =>
    hookline.api.call(200, 'PUT', '/api/event-types/order.made', { schema });
  await setSchema({ required: ['other'] });

  await hookline.kafka.publish(payments, [
    { ...change(null, row, { op: 'u' }), headers: { card: MARKER } },
    { key: MARKER, value: `{"card_number":${MARKER}}` },
  ]);
  await hookline.rejected(payments, 2);
  await hookline.kafka.publish(orders, [order, order]);
  expect(await hookline.rejected(orders, 2)).toMatchObject(
    Array(2).fill({ omitted: ['key_base64', 'value_base64'] }),
  );
  const [second, first, update] = (await rejectedIds(hookline, tenant.name, 3)) as [string, string, string];

  const [detail, refusal, preview, findings] = await Promise.all([
    hookline.api.request('GET', `/api/rejected-records/${update}`),
    reprocess(update),
    runCommand(['sources', 'preview', payments], hookline.settings),
    findingsFor(hookline.settings),
  ]);
  expect(detail.body).toMatchObject({ data: { withheld: true, value: '', headers: [] } });
  expectProblem(refusal, 422);
  expect(preview.stdout).toContain('it has: header.card, row.id, row.merchant_id');
  expect(findings['kafka.source_mappings']).toMatchObject({
    status: 'warning',
    detail: expect.stringMatching(
      /2 of the latest \d+ records would be rejected.*value\.pinn \(in \$omit\)|value\.pinn.*would be rejected/,
    ),
  });
  expect(JSON.stringify([detail, refusal, preview, findings])).not.toContain(MARKER);

  await setSchema({});
  await hookline.kafka.deleteRecords(orders, 1);
  expect(JSON.stringify(await reprocess(first))).toContain('no longer holds');
  expect(await reprocess(second)).toMatchObject({ status: 200 });
  await eventually(() => expect(String(receiver.requests[0]?.body)).toContain('"total":5}'));

  const [leaks, control] = await Promise.all([
    placesHolding(hookline, MARKER),
    placesHolding(hookline, 'REPLICA IDENTITY FULL'),
  ]);
  expect(leaks).toEqual([]);
  expect(control).toEqual(
    expect.arrayContaining(['public.rejected_records', hookline.topic('rejected'), 'the log']),
  );
});
