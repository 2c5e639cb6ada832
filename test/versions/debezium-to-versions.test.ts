import { randomBytes } from 'node:crypto';
import { expect, test } from '@jest/globals';
import { Ajv } from 'ajv';
import { avroEncoding, change, payment, paymentsSource } from '../harness/debezium.js';
import { expectSigned, installHookline, startReceiver } from '../harness/index.js';
import { placesHolding } from '../harness/marker.js';
import { startRegistry } from '../harness/schema-registry.js';
import { useSources } from '../harness/source-file.js';
import { CURRENT, PAYMENT_TYPE } from './payment-versions.js';

const AMOUNT = 9007199254740995n;

const CUSTOMERS = [
  {
    version: '2025-01-01',
    id: 9007199254740993n,
    schema: PAYMENT_TYPE.versions['2025-01-01'].schema,
    dataOf: (id: bigint, status: string) => `{"payment_id":${id},"total":${AMOUNT},"status":"${status}"}`,
  },
  {
    version: '2026-01-01',
    id: 9223372036854775807n,
    schema: PAYMENT_TYPE.versions['2026-01-01'].schema,
    dataOf: (id: bigint, status: string) =>
      `{"id":${id},"amount":{"value":${AMOUNT},"currency":"EUR"},"status":"${status}"}`,
  },
  {
    version: CURRENT,
    id: -9223372036854775807n,
    schema: PAYMENT_TYPE.schema,
    dataOf: (id: bigint, status: string) =>
      `{"id":${id},"amount":${AMOUNT},"currency":"EUR","status":"${status}"}`,
  },
];

test('changes of a payments table reach three customers in three versions, exactly and without an omitted column', async () => {
  const marker = `marker-${randomBytes(8).toString('hex')}`;
  const registry = await startRegistry();
  const hookline = await installHookline({
    HOOKLINE_API_VERSION: CURRENT,
    HOOKLINE_SCHEMA_REGISTRY_URL: registry.url,
    LOG_LEVEL: 'debug',
  });
  const topic = hookline.sourceNamed('payments');
  await hookline.kafka.createTopic(topic);
  await useSources(hookline, [paymentsSource(topic)]);
  await hookline.start();
  const types = ['payment.created', 'payment.paid', 'payment.deleted'];
  for (const type of types) await hookline.api.call(200, 'PUT', `/api/event-types/${type}`, PAYMENT_TYPE);
  const avro = avroEncoding(registry, topic);

  for (const { version, id, schema, dataOf } of CUSTOMERS) {
    const tenant = hookline.tenant();
    await hookline.api.call(201, 'POST', '/api/tenants', { id: tenant.name, api_version: version });
    const receiver = await startReceiver();
    const endpoint = await tenant.subscribe(receiver.url, { ordered: true });
    const pending = payment({ id, amount: AMOUNT, merchant_id: tenant.name, card_number: marker });
    const newCard = { ...pending, card_number: `${marker}-2` };
    const paid = { ...newCard, status: 'paid' };
    await hookline.kafka.publish(topic, [
      change(null, pending),
      change(pending, newCard),
      change(newCard, paid, { encoding: avro }),
      change(paid, null, { encoding: 'connect' }),
    ]);

    const requests = await receiver.received(3);
    expect(requests.map(({ body }) => /"data":(.*)}$/.exec(String(body))?.[1])).toEqual(
      ['pending', 'paid', 'paid'].map((status) => dataOf(id, status)),
    );
    for (const [index, request] of requests.entries()) {
      const body = JSON.parse(String(request.body)) as { data: unknown };
      expect(body).toMatchObject({ type: types[index], api_version: version });
      expect(new Ajv().validate(schema, body.data)).toBe(true);
      expectSigned(request, endpoint.secret);
    }
  }

  // A change that is rejected, and one whose transform fails, are kept in other places than one that is delivered.
  const { tenant, endpoint } = await hookline.subscriber(undefined, { api_version: '2025-01-01' });
  await hookline.kafka.publish(topic, [
    change(null, payment({ merchant_id: '', card_number: marker })),
    change(null, payment({ merchant_id: tenant.name, status: 'odd', card_number: marker })),
  ]);
  await hookline.rejected(topic, 1);
  await tenant.deadLetters(1);
  expect(await endpoint.deliveries()).toMatchObject([{ dead_reason: 'transform' }]);

  expect(await placesHolding(hookline, marker)).toEqual([]);
  // The same search does find a column that was chosen.
  expect(await placesHolding(hookline, String(AMOUNT))).not.toEqual([]);
});
