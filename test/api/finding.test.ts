import { hash, randomBytes } from 'node:crypto';
import { beforeAll, expect, test } from '@jest/globals';
import type { Schemas } from '@hookline/sdk';
import { cliFor, jsonLines } from '../harness/cli.js';
import {
  columnsHolding,
  eventually,
  type Hookline,
  issueKey,
  issuePortalToken,
  rejectedIds,
  reply,
  startHookline,
  type Tenant,
} from '../harness/index.js';

let hookline: Hookline;

beforeAll(async () => {
  hookline = await startHookline({ HOOKLINE_RETRY_SCHEDULE: '1h', LOG_LEVEL: 'debug' });
});

const newName = (prefix: string) => `${prefix}${randomBytes(8).toString('hex')}`;

async function post(tenant: Tenant, ...all: object[]): Promise<string[]> {
  const events = all.map((fields) => tenant.event(fields));
  await hookline.api.call(202, 'POST', '/api/events', events);
  return events.map(({ id }) => id);
}

async function idsAt(path: string, query: Record<string, string>, api = hookline.api): Promise<unknown[]> {
  const pages = await api.pages<{ id?: string; event_id?: string }>(path, { ...query, limit: '1' });
  return pages.flat().map(({ id, event_id }) => event_id ?? id);
}

async function runJob(path: string, body: object): Promise<Schemas['Job']> {
  const started = await hookline.api.call<{ data: Schemas['Job'] }>(202, 'POST', path, body);
  return eventually(async () => {
    const { data } = await hookline.api.call<typeof started>(200, 'GET', `/api/jobs/${started.data.id}`);
    expect(data.status).toBe('done');
    return data;
  });
}

test.concurrent('a tag or a key finds events, deliveries and dead letters, newest first', async () => {
  const { tenant, endpoint } = await hookline.subscriber(400);
  const [tag, key] = [newName('Kundin "ü", %_'), newName('pay_')];
  const longKey = key.padEnd(200, 'x');
  const ids = await post(
    tenant,
    { tags: [tag, 'other'], key },
    { tags: [`${tag}0`], key: longKey },
    { tags: [tag], key: `${longKey}y` },
    { key, type: 'order.refunded' },
  );
  await endpoint.allReach(ids, 'dead');

  for (const path of ['/api/events', '/api/deliveries', '/api/dead-letters', `${endpoint.path}/deliveries`]) {
    expect(await idsAt(path, { tag })).toEqual([ids[2], ids[0]]);
    expect(await idsAt(path, { key })).toEqual([ids[3], ids[0]]);
    expect(await idsAt(path, { key: longKey })).toEqual([ids[1]]);
    expect(await idsAt(path, { tag, key })).toEqual([ids[0]]);
    expect(await idsAt(path, { key, type: 'order.refunded' })).toEqual([ids[3]]);
    expect(await idsAt(path, { tag: key })).toEqual([]);
    await hookline.api.call(400, 'GET', `${path}?key=`);
    await hookline.api.call(400, 'GET', `${path}?tag=`);
  }

  expect(await runJob('/api/dead-letters/discard', { tag, key })).toMatchObject({ total: 1, done: 1 });
  expect(await idsAt('/api/dead-letters', { tenant: tenant.name })).toEqual([ids[3], ids[2], ids[1]]);
});

test.concurrent('a tenant finds its own keys, and neither sees nor searches tags', async () => {
  const [{ tenant, endpoint }, neighbour] = [await hookline.subscriber(400), hookline.tenant()];
  const [tag, key] = [newName('customer:'), newName('pay_')];
  const [id] = await post(tenant, { tags: [tag], key });
  await post(neighbour, { id: 'theirs', tags: [tag], key });
  await endpoint.reaches(id!, 'dead');
  const job = await runJob('/api/dead-letters/replay', { tenant: tenant.name, tag, dry_run: true });
  const { api } = await issuePortalToken(hookline, tenant.name);

  for (const path of ['/api/events', '/api/deliveries', '/api/dead-letters', `${endpoint.path}/deliveries`]) {
    expect(await idsAt(path, { key }, api)).toEqual([id]);
    await api.call(403, 'GET', `${path}?tag=${tag}`);
  }
  await api.call(403, 'POST', '/api/dead-letters/replay', { tag, dry_run: true });
  expect(await api.call(200, 'GET', `/api/events/${id}`)).toMatchObject({ data: { tags: null } });
  expect(await api.call(200, 'GET', '/api/jobs')).toMatchObject({ data: [{ kind: 'replay' }] });
  for (const [method, path] of [
    ['GET', ''],
    ['GET', `/${job.id}`],
    ['POST', `/${job.id}/cancel`],
  ] as const) {
    expect(JSON.stringify(await api.call(200, method, `/api/jobs${path}`))).not.toContain(
      hash('sha256', tag),
    );
  }
  expect(await hookline.api.call(200, 'GET', `/api/events/${id}?tenant=${tenant.name}`)).toMatchObject({
    data: { tags: [tag] },
  });
});

test.concurrent('a tenant cannot test guesses at tags by publishing an event again', async () => {
  const tenant = hookline.tenant();
  const [tag, event] = [newName('customer:'), tenant.event({ data: {} })];
  await hookline.api.call(202, 'POST', '/api/events', { ...event, tags: [tag] });
  const { api } = await issueKey(hookline, 'admin', { tenant: tenant.name });

  for (const tags of [[tag], ['wrong'], []]) await api.call(202, 'POST', '/api/events', { ...event, tags });

  await hookline.api.call(409, 'POST', '/api/events', { ...event, tags: ['wrong'] });
  expect(await idsAt('/api/events', { tag })).toEqual([event.id]);
});

test.concurrent('a person is exported exactly, and then erased from every table and no further', async () => {
  const [tag, marker] = [newName('customer:'), newName('marker-')];
  const { tenant, endpoint } = await hookline.subscriber(reply(500, {}, marker));
  const neighbour = hookline.tenant();
  const data = `{"id": 9007199254740993, "price": 1.10, "note": "${marker}"}`;
  const { id, json } = tenant.rawEvent(data, { tags: [tag, marker] } as object);
  await hookline.api.call(202, 'POST', '/api/events', json);
  await endpoint.reaches(id, 'retrying');
  const tomorrow = new Date(Date.now() + 86_400_000).toISOString();
  const [later] = await post(tenant, { tags: [tag], data: marker, deliver_at: tomorrow });
  await tenant.publish({ tags: [tag], data: marker, type: '' } as object);
  await rejectedIds(hookline, tenant.name, 1);
  const theirs = await post(neighbour, { tags: [tag] });
  const cli = await cliFor(hookline);
  const whose = [tag, '--tenant', tenant.name];

  const path = `/api/tenants/${tenant.name}/export-tag`;
  const items = (await hookline.api.pages(path, { tag, limit: '1' })).flat();
  expect(items).toMatchObject([
    { kind: 'event', event: { id: later } },
    {
      kind: 'event',
      event: {
        id,
        payload: expect.stringContaining(data),
        deliveries: [{ attempts: [{ response_excerpt: marker }] }],
      },
    },
    { kind: 'rejected_record', rejected_record: { value: expect.stringContaining(marker) } },
  ]);
  const printed = jsonLines(await cli.text('events', 'export-tag', ...whose));
  expect(printed).toMatchObject([{ event: { id: later } }, items[1]!, items[2]!] as object[]);

  expect(await cli.text('events', 'erase-tag', ...whose, '--yes')).toBe('Erased 2 events.\n');

  expect(await columnsHolding(hookline, marker)).toEqual([]);
  expect(await columnsHolding(hookline, hash('sha256', marker))).toEqual([]);
  expect(await idsAt('/api/events', { tag })).toEqual(theirs);
  expect(await idsAt('/api/deliveries', { tenant: tenant.name })).toEqual([]);
  await runJob(`/api/tenants/${neighbour.name}/erase-tag`, { tag });
  expect(await columnsHolding(hookline, tag)).toEqual([]);
  expect(hookline.processes.flatMap(({ log }) => log).join()).not.toContain(tag.split(':')[1]);
  const audited = await hookline.api.pages<{ action: string }>('/api/audit', { tenant: tenant.name });
  expect(audited.flat().map(({ action }) => action)).toEqual(
    expect.arrayContaining(['event.erase_by_tag', 'event.export_by_tag']),
  );
});

test.concurrent('an erasure takes more events than fit one step, and a dry run only counts', async () => {
  const tenant = hookline.tenant();
  const tag = newName('customer:');
  const many = Array.from({ length: 600 }, () => ({ tags: [tag, tenant.name] }));
  await post(tenant, ...many);
  const kept = await post(tenant, { tags: [tenant.name] });
  const path = `/api/tenants/${tenant.name}/erase-tag`;

  expect(await runJob(path, { tag, dry_run: true })).toMatchObject({ total: 600, done: 0 });
  expect(await runJob(path, { tag })).toMatchObject({ total: 600, done: 600 });

  expect(await idsAt('/api/events', { tag: tenant.name })).toEqual(kept);
  expect(await runJob(path, { tag })).toMatchObject({ total: 0 });
});

test.concurrent('a page of an export ends once it holds 4 MiB', async () => {
  const tenant = hookline.tenant();
  const ids: string[] = [];
  while (ids.length < 6) ids.unshift(...(await post(tenant, { tags: ['large'], data: 'x'.repeat(900_000) })));

  const path = `/api/tenants/${tenant.name}/export-tag`;
  const pages = await hookline.api.pages<{ event: { id: string } }>(path, { tag: 'large' });

  expect(pages[0]!.length).toBeLessThanOrEqual(5);
  expect(pages.flat().map(({ event }) => event.id)).toEqual(ids);
});
