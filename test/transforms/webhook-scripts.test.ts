import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { expireScript, openDatabase } from '#store';
import { cliFor } from '../harness/cli.js';
import {
  columnsHolding,
  expectProblem,
  expectSigned,
  type Hookline,
  issuePortalToken,
  startHookline,
  startReceiver,
} from '../harness/index.js';
import { jobIsDone, type Job, runJob } from '../harness/jobs.js';

let hookline: Hookline;

beforeAll(async () => {
  hookline = await startHookline({
    HOOKLINE_RETRY_SCHEDULE: '1h',
    HOOKLINE_API_VERSION: '2027-01-01',
    HOOKLINE_BREAKER_AFTER: '1ms',
  });
});

const script = (code: string) => `function handler(webhook) {\n${code};\nreturn webhook;\n}`;
const says = (word: string) => script(`webhook.payload = { word: '${word}' }`);
const bodiesOf = (requests: { body: Buffer }[]) => requests.map(({ body }) => String(body));

/** Does what retention would, some time later and in the smallest steps. */
async function scriptsLeft(tenant: string): Promise<string[]> {
  await hookline.sql(`UPDATE scripts SET check_at = now() WHERE tenant = $1 AND replaced_at IS NOT NULL`, [
    tenant,
  ]);
  const database = await openDatabase(hookline.databaseUrl);
  while (await expireScript(database.manager, 1));
  await database.destroy();
  const rows = await hookline.sql<{ script: string }>(`SELECT script FROM scripts WHERE tenant = $1`, [
    tenant,
  ]);
  return rows.map((row) => row.script);
}

test('the format applies first, and the signature covers what the script made', async () => {
  const { tenant, receiver, endpoint } = await hookline.subscriber(200, {
    format: { body: 'data', type_header: 'X-Type' },
    headers: { 'X-Key': 'the-real-key' },
    transform: script(`webhook.payload = { kind: webhook.eventType, moved: webhook.payload.id };
      webhook.headers = { 'X-Mine': 'a', 'x-key': 'b', 'x-type': 'c', 'content-type': 'application/cloudevents+json' }`),
  });
  const { id, json } = tenant.rawEvent('{"id":9007199254740993}');
  await hookline.api.call(202, 'POST', '/api/events', json);

  const [request] = await receiver.received(1);
  const body = '{"kind":"order.completed","moved":9007199254740993}';
  const headers = { 'x-mine': 'a', 'x-key': 'the-real-key', 'x-type': 'order.completed' };
  expect(String(request!.body)).toBe(body);
  expect(request!.headers).toMatchObject({ ...headers, 'content-type': 'application/cloudevents+json' });
  expectSigned(request!, endpoint.secret);

  await endpoint.update({ transform: says('later') });
  expect((await endpoint.reaches(id, 'delivered')).payload).toBe(body);
  const shown = await endpoint.sentRequest(id);
  expect(shown).toMatchObject({ body, exact: true });
  for (const { name, value } of shown.headers.filter(({ masked }) => !masked)) {
    expect([name, value]).toEqual([name, request!.headers[name.toLowerCase()]]);
  }
  await endpoint.ping();
  expect(bodiesOf(receiver.requests)).toEqual([body, '{"word":"later"}']);
});

test('a delivery keeps its script, which is removed once no delivery names it', async () => {
  const { tenant, receiver, endpoint } = await hookline.subscriber(500, { transform: says('first') });
  const id = await tenant.post();
  await endpoint.reaches(id, 'retrying');
  await endpoint.update({ transform: says('unused') });
  await endpoint.update({ transform: null });
  const plain = await tenant.post();
  await endpoint.reaches(plain, 'retrying');

  expect(await scriptsLeft(tenant.name)).toEqual([says('first')]);
  receiver.answer = 200;
  await endpoint.retry(id);
  await endpoint.reaches(id, 'delivered');
  expect(bodiesOf(receiver.requests)).toEqual([
    '{"word":"first"}',
    expect.stringContaining(plain),
    '{"word":"first"}',
  ]);

  await hookline.api.call(204, 'DELETE', `/api/events/${id}?tenant=${tenant.name}`);
  expect(await scriptsLeft(tenant.name)).toEqual([]);
});

test('a failing script kills only its delivery, says why, and blames no receiver; a replay takes the mended one', async () => {
  const { tenant, receiver, endpoint } = await hookline.subscriber(200, {
    transform: script(`throw new Error('cannot take ' + webhook.payload.data.card + '\\0')`),
    rate_limit: 1,
  });
  const ids = await Promise.all(
    Array.from({ length: 30 }, () => tenant.post({ data: { card: 'card-4242' } })),
  );
  await endpoint.allReach(ids, 'dead');

  const reason = expect.stringMatching(/^The script threw Error: cannot take card-4242.*line 2\.$/);
  expect(await endpoint.delivery(ids[0]!)).toMatchObject({
    dead_reason: 'transform',
    last_error: reason,
    diagnosis: { summary: reason },
    attempts: [{ failure: 'transform', response_status: null }],
  });
  expect((await tenant.deadLetters(30))[0]).toMatchObject({ reason: 'transform', last_error: reason });
  expect(await endpoint.read()).toMatchObject({
    condition: 'healthy',
    breaker: 'closed',
    failing_since: null,
  });
  expect((await endpoint.ping()).attempt).toMatchObject({ failure: 'transform' });
  expect(receiver.requests).toEqual([]);
  expect(hookline.logged('a script failed').join()).toContain(endpoint.id);
  expect(hookline.processes.flatMap(({ log }) => log).join()).not.toContain('card-4242');

  await endpoint.update({ transform: says('mended'), rate_limit: null });
  await hookline.api.call(204, 'POST', `${endpoint.path}/deliveries/${ids[0]}/discard`);
  await endpoint.retry(ids[0]!);
  await runJob(hookline, '/api/dead-letters/replay', { webhook_id: endpoint.id, reason: 'transform' });
  await endpoint.allReach(ids, 'delivered');
  expect(new Set(bodiesOf(receiver.requests))).toEqual(new Set(['{"word":"mended"}']));
});

test('a delivery that died with a body is replayed with the same body', async () => {
  const { tenant, receiver, endpoint } = await hookline.subscriber(400, { transform: says('first') });
  const id = await tenant.post();
  await endpoint.reaches(id, 'dead');
  await endpoint.update({ transform: says('second') });
  // As if the script had run out of time on a later attempt.
  await hookline.sql(
    `UPDATE finished_deliveries SET dead_reason = 'transform' FROM endpoints WHERE seq = endpoint_seq AND id = $1`,
    [endpoint.id],
  );
  await endpoint.retry(id);
  expect(bodiesOf(await receiver.received(2))).toEqual(['{"word":"first"}', '{"word":"first"}']);
});

test('cancelling, or setting a credential, ends a delivery and frees its line', async () => {
  const { tenant, receiver, endpoint } = await hookline.subscriber(200, {
    ordered: true,
    transform: script(`webhook.cancel = webhook.payload.data.n === 1;
      if (webhook.payload.data.n === 2) webhook.headers = { Authorization: 'Bearer x' }`),
  });
  const [cancelled, failed, sent] = (await tenant.publishKeyed(['k', 'k', 'k'])).map(({ id }) => id);
  await receiver.received(1);
  expect(receiver.ids).toEqual([sent]);
  expect(await endpoint.delivery(cancelled!)).toMatchObject({
    status: 'cancelled',
    cancel_reason: 'transform',
  });
  expect((await endpoint.delivery(failed!)).last_error).toContain(
    'Authorization, which a script may not set',
  );
});

test('a pending fan-out and a recovery carry the script too', async () => {
  const { tenant, receiver, endpoint } = await hookline.subscriber(200, { events: ['never.sent'] });
  const since = new Date(Date.now() - 1000).toISOString();
  const [first, second] = [await tenant.post(), await tenant.post()];
  await endpoint.update({ events: ['*'], transform: says('then') });
  const [{ revision }] = (await hookline.sql('SELECT max(revision) AS revision FROM endpoint_changes')) as [
    { revision: string },
  ];
  await endpoint.update({ transform: says('now') });
  await hookline.sql(
    `INSERT INTO pending_fan_outs (event_seq, place, revision, tenant) SELECT seq, 1, $3, tenant FROM events WHERE tenant = $1 AND id = $2`,
    [tenant.name, first, revision],
  );
  await receiver.received(1);
  await runJob(hookline, `${endpoint.path}/recover`, { since });

  expect(bodiesOf(await receiver.received(2))).toEqual(['{"word":"then"}', '{"word":"now"}']);
  expect(receiver.ids).toEqual([first, second]);
});

test('a script is checked when it is saved or imported, bounded, and erased with its tenant', async () => {
  const { tenant, receiver, endpoint } = await hookline.subscriber(200, { transform: says('marker-one') });
  const { api } = await issuePortalToken(hookline, tenant.name);
  const fresh = { tenant: tenant.name, url: `${receiver.url}/2`, events: ['*'], secret: endpoint.secret };
  for (const transform of ['function handler( {', 'let none', '', `//${'é'.repeat(40_000)}`, 5]) {
    expectProblem(await api.request('PATCH', endpoint.path, { transform }), 400, 'transform');
    expectProblem(await api.request('POST', '/api/webhooks', { ...fresh, transform }), 400, 'transform');
  }
  const webhooks = ['throw 1', says('marker-two')].map((transform) => ({ ...fresh, transform }));
  expect(await hookline.api.call(200, 'POST', '/api/webhooks/import', { webhooks })).toMatchObject({
    data: [{ result: 'refused', errors: [{ field: 'transform' }] }, { result: 'created' }],
  });

  await hookline.sql(
    `INSERT INTO scripts (endpoint_seq, revision, tenant, script, replaced_at)
     SELECT seq, n, tenant, repeat('x', 65536), now() FROM endpoints, generate_series(1, 256) AS n WHERE id = $1`,
    [endpoint.id],
  );
  expectProblem(await api.request('PATCH', endpoint.path, { transform: says('more') }), 409, 'transform');
  await endpoint.update({ ...(await endpoint.read()), description: 'The same script' });
  await endpoint.update({ transform: null });

  const { data } = await hookline.api.call<{ data: Job }>(202, 'DELETE', `/api/tenants/${tenant.name}`);
  await jobIsDone(hookline, data);
  expect(await columnsHolding(hookline, 'marker-')).toEqual([]);
});

test("a script is tried on a tenant's own events only, and nothing is sent", async () => {
  const { tenant, receiver, endpoint } = await hookline.subscriber(200, {
    format: 'svix',
    events: ['never.sent'],
  });
  const other = await hookline.subscriber();
  const [id, foreign] = [await tenant.post(), await other.tenant.post({ id: 'foreign' })];
  const { api } = await issuePortalToken(hookline, tenant.name);
  const attempt = (fields: object) => api.request('POST', '/api/transform-preview', fields);
  const tried = async (transform: string) =>
    (await attempt({ webhook_id: endpoint.id, event_id: id, transform })).body;

  expect(await tried(script(`webhook.payload = [webhook.payload.n]; webhook.headers = { A: 'b' }`))).toEqual({
    data: { result: 'done', input: '{"n":1}', body: '[1]', headers: { A: 'b' }, error: null, line: null },
  });
  expect(await tried(script('webhook.cancel = true'))).toMatchObject({ data: { result: 'cancelled' } });
  expect(await tried(script('webhook.no.such'))).toMatchObject({ data: { result: 'failed', line: 2 } });
  expect((await attempt({})).body).toMatchObject({ data: { body: expect.stringContaining('test.ping') } });
  for (const fields of [
    { event_id: foreign },
    { webhook_id: other.endpoint.id },
    { tenant: other.tenant.name },
  ]) {
    expectProblem(await attempt(fields), 404);
  }
  expect(receiver.requests).toEqual([]);
});

test('a scheduled delivery keeps the script that it was accepted with', async () => {
  const { tenant, receiver, endpoint } = await hookline.subscriber(200, { transform: says('then') });
  const { json } = tenant.rawEvent('{}');
  const deliver_at = new Date(Date.now() + 500).toISOString();
  await hookline.api.call(202, 'POST', '/api/events', { ...JSON.parse(json), deliver_at });
  await endpoint.update({ transform: says('now') });
  expect(bodiesOf(await receiver.received(1))).toEqual(['{"word":"then"}']);
});

test('the command line saves, tries and removes a script', async () => {
  const { endpoint } = await hookline.subscriber();
  const cli = await cliFor(hookline);
  const webhooks = (command: string, ...args: string[]) => cli.run('webhooks', command, endpoint.id, ...args);
  await writeFile(join(cli.folder, 'saved.js'), says('saved'));

  expect((await webhooks('update', '--transform', '@saved.js')).stdout).toContain('a script of');
  const [saved, broken] = await Promise.all([
    webhooks('preview-body'),
    webhooks('preview-body', '--transform', script('webhook.no.such')),
    webhooks('update', '--description', 'It keeps its script'),
  ]);
  expect(saved).toMatchObject({ code: 0, stdout: '{"word":"saved"}\n' });
  expect(broken).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining('line 2') });
  expect(await endpoint.read()).toMatchObject({ transform: says('saved') });
  await webhooks('update', '--no-transform');
  expect(await endpoint.read()).toMatchObject({ transform: null });
});

test("a version's body is made once for all its endpoints, and its failure tells a tenant nothing of the script", async () => {
  const define = (code: string) =>
    hookline.api.call(200, 'PUT', '/api/event-types/payment.made', {
      versions: {
        '2026-06-01': { transform: script(code) },
        '2026-01-01': { transform: script(`webhook.payload.data.steps.push('january')`) },
      },
    });
  await define(
    `if (!webhook.payload.data.steps) throw new Error('operators-only'); webhook.payload.data.steps.push('june')`,
  );
  const { tenant, receiver, endpoint } = await hookline.subscriber(200, { api_version: '2026-01-01' });
  const second = await startReceiver(200);
  const transform = script('webhook.payload = webhook.payload.steps');
  await tenant.subscribe(second.url, { api_version: '2026-01-01', format: 'svix', transform });
  const runs = () => hookline.metric('hookline_transforms_total', { script: 'version' });

  const before = await runs();
  await tenant.post({ type: 'payment.made', data: { steps: [] } });
  expect(JSON.parse(bodiesOf(await receiver.received(1))[0]!)).toMatchObject({
    api_version: '2026-01-01',
    data: { steps: ['june', 'january'] },
  });
  expect(bodiesOf(await second.received(1))).toEqual(['["june","january"]']);
  expect((await runs()) - before).toBe(2);

  const id = await tenant.post({ type: 'payment.made', data: {} });
  const error = 'The event could not be converted to version 2026-06-01.';
  const dead = await endpoint.reaches(id, 'dead');
  expect(dead).toMatchObject({ dead_reason: 'transform', last_error: error });
  expect(JSON.stringify(dead)).not.toContain('operators-only');
  const trial = { webhook_id: endpoint.id, event_id: id };
  const { api } = await issuePortalToken(hookline, tenant.name);
  expect(await api.call(200, 'POST', '/api/transform-preview', trial)).toMatchObject({ data: { error } });
  expect(await hookline.api.call(200, 'POST', '/api/transform-preview', trial)).toMatchObject({
    data: { error: expect.stringContaining('operators-only') },
  });

  await define(`webhook.payload.data.steps = ['mended']`);
  await endpoint.retry(id);
  expect(bodiesOf(await receiver.received(2))[1]).toContain('["mended","january"]');
});
