import { setImmediate } from 'node:timers/promises';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { AdminClient, pullEvents, type Schemas } from '@hookline/sdk';
import { Api } from '../harness/api.js';
import { cliFor } from '../harness/cli.js';
import {
  eventually,
  expectProblem,
  installHookline,
  issueKey,
  issuePortalToken,
  onCleanup,
  startReceiver,
  type Hookline,
} from '../harness/index.js';
import type { HooklineProcess } from '../harness/process.js';
import type { WebhookFields } from '../harness/tenant.js';
import { CONTRACT_SETTINGS, describeContract, type Received } from './contract.js';

type Pulled = Schemas['PulledDelivery'];

const PULL = { destination: { type: 'pull' } } as const;

let hookline: Hookline;
/** It has only the API role, and the first process has them all. */
let second: HooklineProcess;

beforeAll(async () => {
  hookline = await installHookline({ ...CONTRACT_SETTINGS, HOOKLINE_API_VERSION: '2026-06-01' });
  [, second] = await Promise.all([hookline.start(), hookline.start(['api'])]);
});

function consumerOf(api: Api, path: string) {
  const pull = async (order = {}) =>
    (await api.call<{ data: Pulled[] }>(200, 'POST', `${path}/pull`, order)).data;
  const ack = async (deliveries: Pick<Pulled, 'receipt'>[]) => {
    const receipts = deliveries.map(({ receipt }) => receipt);
    const { data } = await api.call<{ data: { acknowledged: number; stale: string[] } }>(
      200,
      'POST',
      `${path}/ack`,
      { receipts },
    );
    return data;
  };
  return { api, pull, ack };
}

async function subscribe(fields: WebhookFields = {}, tenant = hookline.tenant()) {
  const endpoint = await tenant.subscribe(undefined, { ...PULL, ...fields });
  const key = await issueKey(hookline, 'pull', { webhook_id: endpoint.id });
  const elsewhere = consumerOf(new Api(() => second.url, key.key), endpoint.path);
  return { tenant, endpoint, key, elsewhere, ...consumerOf(key.api, endpoint.path) };
}

const idsOf = (deliveries: Pulled[]) => deliveries.map(({ event_id }) => event_id);

/** A key's first poll is in the audit log just before it begins. */
const hasBegun = (keyId: string) =>
  eventually(async () =>
    expect(
      await hookline.sql(`SELECT FROM audit_log WHERE key_id = $1 AND action = 'webhook.pull'`, [keyId]),
    ).toHaveLength(1),
  );

describeContract('pull', {
  hookline: () => hookline,
  lacks: {
    throttled: 'A consumer sets its own pace.',
    refused: 'A consumer can only leave a delivery unacknowledged.',
    'wrong credentials': "They are the consumer's, and a wrong key fetches nothing.",
    'too large': 'Any event fits in a response.',
  },
  open: () => {
    const received: Received[] = [];
    // A consumer that is down fetches, and acknowledges nothing.
    let state: 'up' | 'down' | 'ended' = 'up';
    const description = `consumer ${Math.random()}`;
    const consume = async () => {
      const [{ id }] = await eventually(async () => {
        const rows = await hookline.sql<{ id: string }>('SELECT id FROM endpoints WHERE description = $1', [
          description,
        ]);
        expect(rows).toHaveLength(1);
        return rows as [{ id: string }];
      });
      const { pull, ack } = consumerOf(hookline.api, `/api/webhooks/${id}`);
      while (state !== 'ended') {
        const deliveries = await pull({ wait: 0.2 });
        if (state !== 'up') continue;
        received.push(...deliveries.map(({ event_id, body }) => ({ id: event_id, body })));
        await ack(deliveries);
      }
    };
    const consuming = consume();
    onCleanup(() => {
      state = 'ended';
      return consuming;
    });
    return Promise.resolve({
      fields: { ...PULL, description, timeout: 1.5 },
      received: () => Promise.resolve([...received]),
      stop: () => {
        state = 'down';
        return () => (state = 'up');
      },
    });
  },
});

describe('fetching and acknowledging', () => {
  test('a delivery waits, is fetched once, and is delivered by its receipt', async () => {
    const { tenant, endpoint, pull, ack, elsewhere } = await subscribe();
    const id = await tenant.post();
    expect(await endpoint.delivery(id)).toMatchObject({ status: 'pending', hold: { reason: 'fetch' } });

    const fetched = await eventually(async () => {
      const deliveries = await pull();
      expect(deliveries).toHaveLength(1);
      return deliveries;
    });
    const { payload, hold } = await endpoint.delivery(id);
    expect(fetched).toEqual([
      { event_id: id, event_type: 'order.completed', body: payload, receipt: expect.any(String) },
    ]);
    expect(hold).toMatchObject({ reason: 'ack', until: expect.any(String) });
    expect(await endpoint.retry(id)).toMatchObject({ hold: { reason: 'ack' } });
    expect(await elsewhere.pull()).toEqual([]);

    expect(await elsewhere.ack([...fetched, ...fetched])).toEqual({ acknowledged: 1, stale: [] });
    expect(await ack(fetched)).toEqual({ acknowledged: 0, stale: [fetched[0]!.receipt] });
    expect(await endpoint.delivery(id)).toMatchObject({
      status: 'delivered',
      attempts: [{ url: 'pull:', error: null }],
    });
    await eventually(async () =>
      expect(await hookline.api.call(200, 'GET', `/api/statistics?tenant=${tenant.name}`)).toMatchObject({
        data: { totals: { attempts: 1, delivered: 1 } },
      }),
    );
  });

  test('what is not acknowledged is a failed attempt, and in the end a dead letter', async () => {
    const { tenant, endpoint, pull, ack } = await subscribe({ timeout: 0.1, retry_schedule: ['1s'] });
    const id = await tenant.post();
    const first = await pull({ wait: 20 });
    const again = await pull({ wait: 20 });
    expect(again[0]!.body).toBe(first[0]!.body);
    expect(await ack(first)).toMatchObject({ acknowledged: 0 });

    const dead = await endpoint.reaches(id, 'dead');
    expect(dead).toMatchObject({ dead_reason: 'exhausted', attempt_count: 2 });
    expect(dead.attempts[0]).toMatchObject({ failure: 'timeout', duration_ms: 100 });
    expect(dead.diagnosis!.summary).toMatch(/did not acknowledge/);
    expect(await ack(again)).toMatchObject({ acknowledged: 0 });
    expect(await tenant.deadLetters(1)).toMatchObject([{ event_id: id }]);
    await endpoint.shows({ active: true, condition: 'failing' } as never);
  });

  test('a receipt works only as it was given, and only for its own webhook', async () => {
    const own = await subscribe();
    const sibling = await subscribe({}, own.tenant);
    const id = await own.tenant.post();
    const [[mine], [theirs]] = [await own.pull({ wait: 20 }), await sibling.pull({ wait: 20 })] as [
      Pulled[],
      Pulled[],
    ];
    const { receipt } = mine!;
    const altered = Array.from({ length: 38 }, (_, n) => ({
      receipt: receipt.slice(0, 5 + n) + (receipt[5 + n] === 'A' ? 'Q' : 'A') + receipt.slice(6 + n),
    }));

    expect(await own.ack([theirs!, ...altered])).toMatchObject({ acknowledged: 0 });
    expectProblem(
      await own.api.request('POST', `${own.endpoint.path}/ack`, { receipts: [id] }),
      400,
      'receipts',
    );
    expectProblem(await own.api.request('POST', `${sibling.endpoint.path}/pull`), 404);
    expect(await own.ack([theirs!, mine!])).toEqual({ acknowledged: 1, stale: [theirs!.receipt] });
    expect(await sibling.endpoint.delivery(id)).toMatchObject({ status: 'pending', attempts: [] });
  });

  test('consumers of two processes share the deliveries, and each key stays in order', async () => {
    const { tenant, elsewhere, ...here } = await subscribe({ ordered: true });
    const events = Array.from({ length: 300 }, (_, n) =>
      tenant.event({ key: n % 2 ? `key-${n % 60}` : undefined }),
    );
    const seen: string[] = [];
    const consume = async ({ pull, ack }: typeof elsewhere) => {
      while (seen.length < events.length) {
        const deliveries = await pull({ limit: 17, wait: 0.2 });
        seen.push(...idsOf(deliveries));
        expect(await ack(deliveries)).toEqual({ acknowledged: deliveries.length, stale: [] });
      }
    };
    await Promise.all([
      ...[here, here, elsewhere, elsewhere].map(consume),
      hookline.api.call(202, 'POST', '/api/events', events),
    ]);

    expect(seen.toSorted()).toEqual(events.map(({ id }) => id).sort());
    for (const key of new Set(events.flatMap((event) => event.key ?? []))) {
      const wanted = events.filter((event) => event.key === key).map(({ id }) => id);
      expect(seen.filter((id) => wanted.includes(id))).toEqual(wanted);
    }
  });

  test('a response ends at its limit or at 4 MiB, oldest first', async () => {
    const { tenant, endpoint, pull } = await subscribe();
    const events = Array.from({ length: 7 }, () => tenant.eventOfSize(900_000));
    await hookline.api.call(202, 'POST', '/api/events', events);
    await hookline.consumed(endpoint.topic);
    const ids = events.map(({ id }) => id);

    expect(idsOf(await pull({ limit: 1000 }))).toEqual(ids.slice(0, 4));
    expect(idsOf(await pull({ limit: 3 }))).toEqual(ids.slice(4));
    expectProblem(await hookline.api.request('POST', `${endpoint.path}/pull`, { limit: 1001 }), 400, 'limit');
  });

  test("a webhook's script makes, cancels or fails each body, and what does not fit waits", async () => {
    const transform = `function handler(webhook) {
      const { data } = webhook.payload;
      if (data === 'fail') throw new Error('no');
      if (data === 'cancel') webhook.cancel = true;
      webhook.payload = { text: 'x'.repeat(900000) };
      return webhook;
    }`;
    const { tenant, endpoint, pull, ack } = await subscribe({ transform });
    const events = ['fail', 'cancel', 1, 2, 3, 4, 5, 6].map((data) => tenant.event({ data }));
    await hookline.api.call(202, 'POST', '/api/events', events);
    const [failed, cancelled, ...made] = events.map(({ id }) => id) as [string, string, ...string[]];

    const seen: string[] = [];
    while (seen.length < made.length) {
      const deliveries = await pull({ wait: 20 });
      expect(deliveries.length).toBeLessThanOrEqual(4);
      for (const { body } of deliveries) expect(body).toHaveLength('{"text":""}'.length + 900_000);
      seen.push(...idsOf(deliveries));
      await ack(deliveries);
    }
    expect(seen.toSorted()).toEqual(made);
    expect(await endpoint.delivery(failed)).toMatchObject({ status: 'dead', dead_reason: 'transform' });
    expect(await endpoint.delivery(cancelled)).toMatchObject({
      status: 'cancelled',
      cancel_reason: 'transform',
    });
    expect(await endpoint.delivery(made.at(-1)!)).toMatchObject({ status: 'delivered', attempt_count: 1 });
  });

  test("a body has its webhook's version and format, and an internal event is never given", async () => {
    const transform = 'function handler(w) { w.payload.data = { old: w.payload.data.n }; return w; }';
    await hookline.api.call(200, 'PUT', '/api/event-types/pull.versioned', {
      versions: { '2026-01-01': { transform } },
    });
    const { tenant, elsewhere } = await subscribe({
      api_version: '2026-01-01',
      format: { body: 'data' },
    } as never);
    await tenant.post({ type: 'pull.private' });
    const id = await tenant.post({ type: 'pull.versioned', data: { n: 7 } });
    await hookline.api.call(200, 'PUT', '/api/event-types/pull.private', { visibility: 'internal' });

    expect(await elsewhere.pull({ wait: 20 })).toMatchObject([
      { event_id: id, event_type: 'pull.versioned', body: '{"old":7}' },
    ]);
  });

  test('a paused webhook gives nothing, and a waiting poll gets it once it is resumed', async () => {
    const { tenant, endpoint, pull } = await subscribe({ paused: true });
    const id = await tenant.post();
    expect(await pull({ wait: 0.1 })).toEqual([]);
    const poll = pull({ wait: 20 });
    await endpoint.update({ paused: false });
    expect(idsOf(await poll)).toEqual([id]);
  });

  test('deliveries follow a webhook from pulling to a URL, and back', async () => {
    const { tenant, endpoint, api, pull, ack } = await subscribe();
    const receiver = await startReceiver();
    const acked = await tenant.post();
    const receipts = await pull({ wait: 20 });
    await endpoint.update({ timeout: 1 });
    const abandoned = await tenant.post();
    await pull({ wait: 20 });
    const waiting = await tenant.post();

    await endpoint.update({ url: receiver.url, destination: null, timeout: null });
    expect(await ack(receipts)).toMatchObject({ acknowledged: 1 });
    expectProblem(await api.request('POST', `${endpoint.path}/pull`), 409);
    await endpoint.allReach([acked, abandoned, waiting], 'delivered');
    const urlsOf = async (id: string) => (await endpoint.delivery(id)).attempts.map(({ url }) => url);
    expect(await urlsOf(acked)).toEqual(['pull:']);
    expect(await urlsOf(abandoned)).toEqual(['pull:', receiver.url]);
    expect(await urlsOf(waiting)).toEqual([receiver.url]);

    await endpoint.update({ paused: true });
    const held = await tenant.post();
    await endpoint.update({ ...PULL, paused: false });
    expect(idsOf(await pull({ wait: 20 }))).toEqual([held]);
  });

  test('a test is queued to be fetched, and is neither retried nor a dead letter', async () => {
    const { endpoint, pull, ack } = await subscribe();
    const queued = await endpoint.ping();
    expect(queued).toEqual({ status: 'queued', event_id: expect.any(String) });
    const fetched = await pull();
    expect(fetched).toMatchObject([{ event_id: queued.event_id, event_type: 'test.ping' }]);
    await ack(fetched);
    await endpoint.reaches(queued.event_id, 'delivered');

    await endpoint.update({ timeout: 0.1 });
    const { event_id } = await endpoint.ping();
    await pull();
    expect(await endpoint.reaches(event_id, 'cancelled', 1)).toMatchObject({ cancel_reason: 'test_failed' });
  });

  test('disabling a webhook cancels its unfetched test, and makes a dead letter of the rest', async () => {
    const { tenant, endpoint } = await subscribe();
    const { event_id } = await endpoint.ping();
    await tenant.post({ id: 'real' });
    await endpoint.reaches('real', 'pending', 0);

    await endpoint.update({ active: false });

    expect(await endpoint.reaches('real', 'dead', 0)).toMatchObject({ dead_reason: 'disabled' });
    expect(await endpoint.reaches(event_id, 'cancelled', 0)).toMatchObject({
      cancel_reason: 'test_failed',
      dead_reason: null,
    });
  });

  test('an erased event leaves its receipt stale', async () => {
    const { tenant, pull, ack } = await subscribe();
    const id = await tenant.post();
    const fetched = await pull({ wait: 20 });
    await hookline.api.call(204, 'DELETE', `/api/events/${id}?tenant=${tenant.name}`);
    expect(await ack(fetched)).toMatchObject({ acknowledged: 0 });
  });
});

describe('polls that wait', () => {
  test("a tenant's are bounded, and hold up neither its other calls nor another tenant's polls", async () => {
    const { tenant, endpoint, key, api } = await subscribe();
    const other = await subscribe();
    const polls = Array.from({ length: 101 }, () =>
      api.request('POST', `${endpoint.path}/pull`, { wait: 60 }),
    );

    expectProblem(await Promise.race(polls), 429);
    const portal = await issuePortalToken(hookline, tenant.name);
    await portal.api.call(200, 'GET', endpoint.path);
    const poll = other.pull({ wait: 20 });
    const id = await other.tenant.post();
    expect(idsOf(await poll)).toEqual([id]);

    // A key that is revoked during a poll gets nothing, and takes nothing.
    await portal.api.call(204, 'DELETE', `${endpoint.path}/pull-keys/${key.id}`);
    const kept = await tenant.post();
    expect((await Promise.all(polls)).filter(({ status }) => status === 401)).toHaveLength(100);
    expect(await endpoint.delivery(kept)).toMatchObject({ hold: { reason: 'fetch' }, attempts: [] });
    await hasBegun(key.id);
  });

  test('one whose caller has left takes nothing', async () => {
    const { tenant, endpoint, key, elsewhere } = await subscribe();
    const leave = new AbortController();
    const poll = fetch(`${second.url}${endpoint.path}/pull`, {
      method: 'POST',
      headers: { authorization: `Bearer ${key.key}` },
      body: '{"wait":60}',
      signal: leave.signal,
    });
    await hasBegun(key.id);
    leave.abort();
    await expect(poll).rejects.toThrow();

    const id = await tenant.post();
    expect(idsOf(await elsewhere.pull({ wait: 20 }))).toEqual([id]);
    expect((await endpoint.delivery(id)).attempts).toEqual([]);
  });

  test('a repeated Idempotency-Key does not give the same deliveries again', async () => {
    const { tenant, endpoint, api } = await subscribe();
    for (let round = 0; round < 2; round++) {
      const id = await tenant.post();
      const { body } = await api.request(
        'POST',
        `${endpoint.path}/pull`,
        { wait: 20 },
        { 'idempotency-key': 'same' },
      );
      expect(body).toMatchObject({ data: [{ event_id: id }] });
    }
  });
});

describe('pull keys', () => {
  test('a customer makes, lists and revokes them, and they end with their webhook', async () => {
    const { tenant, endpoint, key, api } = await subscribe();
    const portal = await issuePortalToken(hookline, tenant.name);
    const path = `${endpoint.path}/pull-keys`;
    const { data: made } = await portal.api.call<{ data: { id: string; key: string } }>(201, 'POST', path);
    expect(made).toMatchObject({
      role: 'pull',
      tenant: tenant.name,
      webhook_id: endpoint.id,
      expires_at: null,
    });
    await hookline.api.call(204, 'DELETE', `/api/keys/${portal.id}`);
    await api.withKey(made.key).call(200, 'POST', `${endpoint.path}/pull`);

    const admin = await issueKey(hookline, 'admin', { tenant: tenant.name });
    await admin.api.call(404, 'DELETE', `${path}/${admin.id}`);
    await admin.api.call(204, 'DELETE', `${path}/${made.id}`);
    await api.withKey(made.key).call(401, 'POST', `${endpoint.path}/pull`);
    expect(await admin.api.pages(path)).toMatchObject([[{ id: key.id }]]);
    expect(await hookline.api.call(200, 'GET', `/api/audit?key=${made.id}`)).toMatchObject({
      data: [
        { action: 'pull_key.revoke', target_name: 'pull' },
        { action: 'webhook.pull' },
        { action: 'pull_key.create', target_name: 'pull' },
      ],
    });

    await endpoint.delete();
    await eventually(() => api.call(401, 'POST', `${endpoint.path}/pull`));
  });

  test('the CLI makes and lists one, and shows what it has acknowledged', async () => {
    const { tenant, endpoint, api } = await subscribe();
    const cli = await cliFor(hookline);
    const made = await cli.run('keys', 'create', 'worker', '--role', 'pull', '--webhook', endpoint.id);
    const { pull, ack } = consumerOf(api.withKey(/hlk_\w+/.exec(made.stdout)![0]), endpoint.path);
    const id = await tenant.post();
    await ack(await pull({ wait: 20 }));
    expect(await cli.text('events', 'show', id, '--tenant', tenant.name)).toContain('accepted in');
    expect((await cli.run('keys', 'list')).stdout).toContain(`pull ${endpoint.id}`);
  });

  test('one needs a pull webhook, which may have twenty', async () => {
    const { endpoint } = await subscribe();
    const create = (fields: object) =>
      hookline.api.request('POST', '/api/keys', { name: 'worker', ...fields });
    expectProblem(await create({ role: 'pull' }), 400, 'webhook_id');
    expectProblem(await create({ role: 'admin', webhook_id: endpoint.id }), 400, 'webhook_id');
    expectProblem(await create({ role: 'pull', webhook_id: endpoint.id, tenant: 'another' }), 404);
    expectProblem(await create({ role: 'pull', webhook_id: (await hookline.subscriber()).endpoint.id }), 409);
    for (let made = 1; made < 20; made++) await issueKey(hookline, 'pull', { webhook_id: endpoint.id });
    expectProblem(await create({ role: 'pull', webhook_id: endpoint.id }), 409);
  });
});

describe("the SDK's loop", () => {
  test('a handler that throws leaves only its own event to come again', async () => {
    const { tenant, endpoint, key } = await subscribe({ timeout: 2 });
    const exact = tenant.rawEvent('{"total":9007199254740993}');
    await hookline.api.call(202, 'POST', '/api/events', exact.json);
    const ids = [exact.id, ...(await tenant.publishMany(40))];
    const bodies = new Map<string, string>();
    const failed: string[] = [];
    const running = { now: 0, most: 0 };
    const stop = new AbortController();
    const loop = pullEvents(new AdminClient({ url: second.url, key: key.key }), {
      webhookId: endpoint.id,
      concurrency: 4,
      signal: stop.signal,
      onError: (_error, id) => failed.push(id),
      handler: async ({ id, body }) => {
        running.most = Math.max(running.most, ++running.now);
        await setImmediate();
        running.now--;
        if (id === ids[3] && failed.length === 0) throw new Error('not now');
        bodies.set(id, body);
      },
    });

    await endpoint.allReach(ids, 'delivered');
    stop.abort();
    await loop;
    expect(failed).toEqual([ids[3]]);
    expect(running.most).toBe(4);
    expect(bodies.get(exact.id)).toContain('"total":9007199254740993');
    const repeated = (await endpoint.deliveries()).filter(({ attempt_count }) => attempt_count > 1);
    expect(repeated).toMatchObject([{ event_id: ids[3] }]);
  });

  test('it acknowledges what is being handled before it stops, and rejects a revoked key', async () => {
    const { tenant, endpoint, key } = await subscribe();
    const client = new AdminClient({ url: hookline.processes[0]!.url, key: key.key });
    const id = await tenant.post();
    const stop = new AbortController();
    const handler = async () => {
      stop.abort();
      await setImmediate();
    };
    await pullEvents(client, { webhookId: endpoint.id, handler, signal: stop.signal });
    expect(await endpoint.delivery(id)).toMatchObject({ status: 'delivered' });

    await hookline.api.call(204, 'DELETE', `/api/keys/${key.id}`);
    await expect(pullEvents(client, { webhookId: endpoint.id, handler })).rejects.toMatchObject({
      status: 401,
    });
  });
});

test('a process that stops ends its waiting polls', async () => {
  const { key, elsewhere, endpoint } = await subscribe();
  const poll = elsewhere.api.request('POST', `${endpoint.path}/pull`, { wait: 60 });
  await hasBegun(key.id);
  await second.stop();
  // One that had yet to begin its wait is told to try again.
  const { status, text } = await poll;
  expect(status === 503 || text === '{"data":[]}').toBe(true);
});

test('what is not fetched within the retention is a dead letter, which can be replayed', async () => {
  const { tenant, endpoint, pull } = await subscribe();
  const id = await tenant.post();
  const upkeep = await hookline.start(['retry'], { HOOKLINE_RETENTION: '2s' });

  expect(await endpoint.reaches(id, 'dead')).toMatchObject({
    dead_reason: 'expired',
    diagnosis: { summary: expect.stringContaining('No consumer fetched') },
  });
  expect(await tenant.deadLetters(1)).toMatchObject([{ event_id: id, reason: 'expired' }]);
  await upkeep.kill();
  await endpoint.retry(id);
  expect(idsOf(await pull())).toEqual([id]);
});
