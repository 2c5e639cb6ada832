import { randomBytes } from 'node:crypto';
import { beforeAll, expect, test } from '@jest/globals';
import {
  byId,
  columnsHolding,
  eventually,
  expectProblem,
  Gate,
  type Hookline,
  issueKey,
  rejectedIds,
  reply,
  startHookline,
  startReceiver,
  type Tenant,
} from '../harness/index.js';

interface Job {
  id: string;
  status: string;
  total: number;
  done: number;
}

let hookline: Hookline;

beforeAll(async () => {
  hookline = await startHookline({ HOOKLINE_RETRY_SCHEDULE: '1h', LOG_LEVEL: 'debug' });
});

const newMarker = () => `marker-${randomBytes(8).toString('hex')}`;

async function runJob(method: string, path: string, body?: object): Promise<Job> {
  const started = await hookline.api.call<{ data: Job }>(202, method, path, body);
  return eventually(async () => {
    const { data } = await hookline.api.call<{ data: Job }>(200, 'GET', `/api/jobs/${started.data.id}`);
    expect(data.status).toBe('done');
    return data;
  });
}

async function eraseEvent({ name }: Tenant, id: string): Promise<void> {
  await hookline.api.call(204, 'DELETE', `/api/events/${id}?tenant=${name}`);
}

const ERASURES: [string, (tenant: Tenant, ids: string[], key: string) => Promise<unknown>][] = [
  ['its events', (tenant, ids) => Promise.all(ids.map((id) => eraseEvent(tenant, id)))],
  ['their key', ({ name }, _, key) => runJob('POST', `/api/tenants/${name}/erase-key`, { key })],
  ['their tenant', ({ name }) => runJob('DELETE', `/api/tenants/${name}`)],
];

test.concurrent.each(ERASURES)(
  'a marker planted in a payload and a response is in no table after erasure of %s',
  async (_, erase) => {
    const marker = newMarker();
    const answer = (status: number) => reply(status, {}, `Got ${marker}`);
    const gate = new Gate(answer(200));
    const { tenant, endpoint: delivered } = await hookline.subscriber(answer(200));
    const subscribe = async (status: number, ordered = false) =>
      tenant.subscribe((await startReceiver(answer(status))).url, { ordered });
    const [dead, retrying, ordered] = [
      await subscribe(400),
      await subscribe(500),
      await subscribe(500, true),
    ];
    const slow = await startReceiver(gate.answer);
    const inFlight = await tenant.subscribe(slow.url);
    const planted = { key: marker, data: { note: marker } };
    const ids = [await tenant.post(planted), await tenant.post(planted)];
    const conflict = JSON.stringify(tenant.event({ id: ids[0], data: [marker] }));
    await hookline.kafka.publish(hookline.source, [
      { key: marker, value: conflict, headers: { note: marker } },
    ]);
    await delivered.allReach(ids, 'delivered');
    await retrying.allReach(ids, 'retrying');
    await ordered.reaches(ids[0]!, 'retrying');
    await slow.received(2);
    // The line of a disabled webhook is rejected, with the payload in it and no key.
    const [letter] = await tenant.deadLetters(2);
    await dead.update({ active: false });
    await hookline.kafka.publish(hookline.topic('replay'), [letter!.line]);
    await rejectedIds(hookline, tenant.name, 2);
    expect(await columnsHolding(hookline, marker)).toEqual([
      'attempts.excerpt',
      'events.body',
      'events.key',
      'rejected_records.event_key',
      'rejected_records.headers',
      'rejected_records.key',
      'rejected_records.value',
    ]);

    await erase(tenant, ids, marker);
    gate.open();

    // An attempt is logged once its result has been written.
    await eventually(() =>
      expect(hookline.logged('attempt').filter((line) => line.includes(inFlight.id))).toHaveLength(2),
    );
    expect(await columnsHolding(hookline, marker)).toEqual([]);
    expect(await rejectedIds(hookline, tenant.name, 0)).toEqual([]);
    expect(await hookline.api.pages('/api/deliveries', { tenant: tenant.name })).toEqual([[]]);
  },
);

test('erasing a key takes only that key of that tenant, and a dry run only counts', async () => {
  const [{ tenant, endpoint }, neighbour] = [await hookline.subscriber(), await hookline.subscriber()];
  const marker = newMarker();
  const kept = [await tenant.post({ key: 'user_2' }), await tenant.post()];
  await tenant.post({ key: 'user_1', data: marker });
  await tenant.publish({ key: 'user_1', data: marker, type: '' });
  await tenant.publish({ key: 'user_2', type: '' });
  const neighbours = await neighbour.tenant.post({ key: 'user_1' });
  const [keptRejection] = await rejectedIds(hookline, tenant.name, 2);
  const path = `/api/tenants/${tenant.name}/erase-key`;

  expect(await runJob('POST', path, { key: 'user_1', dry_run: true })).toMatchObject({ total: 1, done: 0 });
  expect(await columnsHolding(hookline, marker)).toEqual(['events.body', 'rejected_records.value']);
  expect(await runJob('POST', path, { key: 'user_1' })).toMatchObject({ total: 1, done: 1 });

  expect(await columnsHolding(hookline, marker)).toEqual([]);
  expect(await endpoint.eventIds()).toEqual(kept);
  expect(await rejectedIds(hookline, tenant.name, 1)).toEqual([keptRejection]);
  expect(await neighbour.endpoint.eventIds()).toEqual([neighbours]);
});

test('erasing a tenant takes its details, its keys, its webhooks and a test that is in flight', async () => {
  const marker = newMarker();
  const { api } = hookline;
  const gate = new Gate(reply(200, {}, marker));
  const receiver = await startReceiver(byId((id) => (id === 'first' ? 200 : gate.answer)));
  const tenant = hookline.tenant();
  await api.call(201, 'POST', '/api/tenants', { id: tenant.name, name: marker, metadata: { marker } });
  const endpoint = await tenant.subscribe(`${receiver.url}/${marker}`, {
    description: marker,
    metadata: { marker },
    external_id: marker,
    svix_id: marker,
    contact_email: `${marker}@acme.test`,
    filter: { 'data.n': { $ne: marker } },
  });
  const key = await issueKey(hookline, 'admin', { tenant: tenant.name });
  await endpoint.reaches(await tenant.post({ id: 'first' }), 'delivered');
  const ping = key.api.request('POST', `${endpoint.path}/test`);
  await receiver.received(2);
  expect(await columnsHolding(hookline, marker)).toEqual(
    expect.arrayContaining(['attempts.url', 'endpoints.url', 'subscriptions.filter', 'tenants.metadata']),
  );

  await runJob('DELETE', `/api/tenants/${tenant.name}`);
  gate.open();

  expectProblem(await ping, 404);
  expect(await columnsHolding(hookline, marker)).toEqual([]);
  await key.api.call(401, 'GET', '/api/me');
  await api.call(404, 'GET', endpoint.path);
  await api.call(404, 'GET', `/api/tenants/${tenant.name}`);
});

test('an attempt that ends after its tenant was erased brings back no statistics', async () => {
  const gate = new Gate(400);
  const { tenant, receiver, endpoint } = await hookline.subscriber(gate.answer);
  await tenant.post();
  await receiver.received(1);
  await runJob('DELETE', `/api/tenants/${tenant.name}`);
  gate.open();

  // A process that stops stores its last counts.
  await hookline.stop();
  await hookline.start();

  const scopes = [`tenant:${tenant.name}`, `webhook:${endpoint.id}`];
  expect(await hookline.sql('SELECT scope FROM statistics WHERE scope = ANY ($1)', [scopes])).toEqual([]);
});

test('erasing the head of an ordered line releases the next', async () => {
  const failingHead = byId((id) => (id === 'head' ? 500 : 200));
  const { tenant, receiver, endpoint } = await hookline.subscriber(failingHead, { ordered: true });
  for (const id of ['head', 'second', 'third', 'fourth']) await tenant.post({ id, key: 'ord_1' });
  await endpoint.reaches('head', 'retrying');

  await eraseEvent(tenant, 'third');
  await eraseEvent(tenant, 'head');

  await endpoint.reaches('fourth', 'delivered');
  expect(receiver.ids).toEqual(['head', 'second', 'fourth']);
});

test('a result that comes after its delivery was closed keeps its excerpt', async () => {
  const gate = new Gate(reply(500, {}, 'too late'));
  const { tenant, receiver, endpoint } = await hookline.subscriber(gate.answer);
  const id = await tenant.post();
  await receiver.received(1);
  await endpoint.update({ active: false });
  await endpoint.reaches(id, 'dead');

  gate.open();

  expect((await endpoint.reaches(id, 'dead', 1)).attempts).toMatchObject([{ response_excerpt: 'too late' }]);
});

test('nothing sends an erased event again, or brings its bytes back', async () => {
  const { api, kafka, source } = hookline;
  const { tenant, receiver, endpoint } = await hookline.subscriber(400);
  const marker = newMarker();
  const start = await kafka.endOffsets(source);
  const event = tenant.event({ data: marker });
  await kafka.publish(source, [JSON.stringify(event)]);
  await tenant.publish({ data: marker, type: '' });
  const [letter] = await tenant.deadLetters(1);
  const [rejected] = await rejectedIds(hookline, tenant.name, 1);
  await eraseEvent(tenant, event.id);
  await api.call(204, 'DELETE', `/api/rejected-records/${rejected!}`);
  receiver.answer = 200;

  await api.call(404, 'POST', `${endpoint.path}/deliveries/${event.id}/retry`);
  expect(await runJob('POST', '/api/dead-letters/replay', { tenant: tenant.name })).toMatchObject({
    total: 0,
  });
  expect(await runJob('POST', `${endpoint.path}/recover`, { since: '2020-01-01' })).toMatchObject({
    total: 0,
  });
  await api.call(202, 'POST', '/api/events', event);
  await kafka.publish(source, [JSON.stringify(event)]);
  await kafka.publish(hookline.topic('replay'), [letter!.line]);
  await rejectedIds(hookline, tenant.name, 1);
  await hookline.stop();
  await kafka.rewind(hookline.topic('ingest'), source, start);
  await hookline.start();
  const later = await tenant.publish();
  await endpoint.reaches(later, 'delivered');
  await hookline.consumed(source, endpoint.topic);

  expect(await hookline.metric('hookline_records_total', { result: 'repeated' })).toBe(2);
  expect(receiver.ids).toEqual([event.id, later]);
  expect(await columnsHolding(hookline, marker)).toEqual([]);
  expect(await api.call(200, 'GET', `/api/events/${event.id}?tenant=${tenant.name}`)).toMatchObject({
    data: { payload: null, erased_at: expect.any(String), deliveries: [] },
  });
});

test('a job whose step passes the statement timeout goes on in smaller steps', async () => {
  const tenant = hookline.tenant();
  const events = Array.from({ length: 70 }, () => ({ tenant: tenant.name, type: 'slow', data: {} }));
  await Promise.all(events.map((event) => hookline.api.call(202, 'POST', '/api/events', event)));
  await hookline.sql(`
    CREATE FUNCTION time_out() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
      IF (SELECT count(*) FROM changed) >= ${events.length} THEN RAISE query_canceled; END IF;
      RETURN NULL;
    END $$;
    ${['recent_events', 'lasting_events']
      .map(
        (table) =>
          `CREATE TRIGGER time_out AFTER UPDATE ON ${table} REFERENCING NEW TABLE AS changed EXECUTE FUNCTION time_out();`,
      )
      .join('')}`);

  expect(await runJob('DELETE', `/api/tenants/${tenant.name}`)).toMatchObject({ done: events.length });
});
