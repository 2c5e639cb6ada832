import { expect, test } from '@jest/globals';
import { DataSource } from 'typeorm';
import { SecretBox } from '#core';
import { CreateSchema1798761600000 } from '../../libs/store/src/migrations/1798761600000-create-schema.js';
import { eventually, expectSigned, installHookline, startReceiver } from '../harness/index.js';

const SECRET = 'from before the upgrade';
const WAITING = '{"id":"waiting","type":"order.completed","created_at":"2026-07-01T12:00:00Z","data":{}}';

test('a database of the first schema keeps its webhooks, tenants and open deliveries', async () => {
  const hookline = await installHookline();
  const { api, databaseUrl: url } = hookline;
  const receiver = await startReceiver();
  const box = new SecretBox(hookline.settings.HOOKLINE_ENCRYPTION_KEY!);
  const migrations = [CreateSchema1798761600000];
  await (
    await new DataSource({ type: 'postgres', url, migrations, migrationsRun: true }).initialize()
  ).destroy();
  await hookline.sql(`INSERT INTO encryption_keys VALUES ($1)`, [box.keyIds[0]]);
  for (const [id, tenant] of [
    ['wh_1', 'acme'],
    ['wh_2', 'globex'],
    ['wh_3', 'globex'],
  ] as const) {
    await hookline.sql(
      `INSERT INTO endpoints (id, tenant, url, secret, events, active, retry_client_errors, max_concurrency, ordered, paused)
       VALUES ($1, $2, $3, $4, '{order.*}', true, false, 32, false, false)`,
      [id, tenant, receiver.url, box.seal(SECRET, id)],
    );
  }
  await hookline.sql(`
    INSERT INTO endpoint_changes SELECT seq, seq FROM endpoints;
    INSERT INTO events (seq, tenant, id, type, body) VALUES (1, 'acme', 'waiting', 'order.completed', '${WAITING}');
    INSERT INTO deliveries (event_seq, endpoint_seq, due_at, parked) VALUES (1, 1, now(), true);
    INSERT INTO rejected_records (topic, partition, "offset", "timestamp", value, reason) VALUES ('events', 0, 0, 0, '{', 'bad')`);

  await hookline.start();

  await receiver.received(1);
  await api.call(202, 'POST', '/api/events', { ...JSON.parse(WAITING), tenant: 'acme' });
  await hookline.tenant('acme').publish({ id: 'new' });
  await receiver.received(2);
  expect(receiver.ids).toEqual(['waiting', 'new']);
  expect(String(receiver.requests[0]!.body)).toBe(WAITING);
  for (const request of receiver.requests) expectSigned(request, SECRET);
  expect(await api.pages('/api/tenants')).toMatchObject([[{ id: 'globex' }, { id: 'acme' }]]);
  expect(await api.call(200, 'GET', '/api/rejected-records/rej_1')).toMatchObject({ data: { value: '{' } });
  await eventually(async () =>
    expect(await api.call(200, 'GET', '/api/events/waiting')).toMatchObject({
      data: { payload: WAITING, deliveries: [{ webhook_id: 'wh_1', status: 'delivered' }] },
    }),
  );
});
