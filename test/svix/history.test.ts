import { beforeAll, expect, test } from '@jest/globals';
import { Svix } from 'svix';
import {
  openDatabase,
  searchAttemptsAtEndpoint,
  searchDeliveries,
  searchEvents,
  type AttemptKey,
  type DeliveryKey,
} from '#store';
import {
  type Answer,
  type Api,
  byId,
  columnsHolding,
  eventually,
  type Hookline,
  inTurn,
  issueKey,
  issuePortalToken,
  onCleanup,
  reply,
  startHookline,
  startReceiver,
} from '../harness/index.js';

interface Item {
  id: string;
  eventId: string;
  msgId: string;
  status: number;
  timestamp: string;
  response: string;
  responseStatusCode: number;
}

interface Page {
  data: Item[];
  iterator: string | null;
  prevIterator?: string;
  done: boolean;
}

let hookline: Hookline;
let api: Api;
let svix: Svix;

beforeAll(async () => {
  hookline = await startHookline({ HOOKLINE_RETRY_SCHEDULE: '50ms' });
  ({ api } = hookline);
  svix = new Svix(hookline.adminKey, { serverUrl: hookline.running()[0]!.url });
});

async function application(app: string) {
  await svix.application.create({ name: app, uid: app });
  const root = `/api/v1/app/${app}`;
  const list = (path: string, caller = api) => caller.call<Page>(200, 'GET', `${root}/${path}`);
  return {
    app,
    root,
    list,
    /** One field of each item in a list. */
    each: async (field: keyof Item, path: string) => (await list(path)).data.map((item) => item[field]),
    publish: (eventId: string, fields = {}) =>
      api.call<Item>(202, 'POST', `${root}/msg`, { eventId, eventType: 'a.b', payload: { n: 1 }, ...fields }),
    /** Waits until a list has this many items. */
    filled: (path: string, count: number) =>
      eventually(async () => {
        const { data } = await list(path);
        expect(data).toHaveLength(count);
        return data;
      }),
    endpoint: async (uid: string, answer: Answer = 200, settings = {}) => {
      const receiver = await startReceiver(answer);
      const { id } = await hookline
        .tenant(app)
        .subscribe(receiver.url, { external_id: uid, events: ['*'], format: 'svix', ...settings });
      return { id, receiver };
    },
  };
}

test('a message is read as it was published, by its id or its eventId, with the bytes of its payload', async () => {
  const { app, root, publish } = await application('reading');
  const payload = '{"big": 12345678901234567890, "exact": 1.10}';
  const body = `{"eventType":"a.b","eventId":"one","channels":["c"],"tags":["t"],"payload":${payload}}`;
  const published = await api.request<Item>('POST', `${root}/msg`, body);
  await application('stranger');

  for (const name of [published.body.id, 'one']) {
    expect((await api.request('GET', `${root}/msg/${name}`)).text).toBe(published.text);
    await api.call(404, 'GET', `/api/v1/app/stranger/msg/${name}`);
  }
  expect((await api.request('GET', `${root}/msg`)).text).toContain(`"payload":${payload}`);
  const { id } = await publish('two');
  expect(await svix.message.get(app, 'two', { withContent: false })).toMatchObject({ id, eventId: 'two' });
  expect(
    (await svix.message.list(app, { withContent: false })).data.map((one): unknown => one.payload),
  ).toEqual([{}, {}]);
});

test('messages are filtered by type, channel, tag and time, and iterators lead on and back', async () => {
  const { root, list, each, publish } = await application('paging');
  await publish('1', { eventType: 'x' });
  await publish('2', { eventType: 'y', channels: ['eu'] });
  await publish('3', { eventType: 'z', tags: ['vip'] });
  await publish('4');
  await publish('5');
  await hookline.sql(
    `UPDATE recent_events SET accepted_at = accepted_at - interval '100 ms' * (6 - right(id, 1)::int) WHERE tenant = 'paging'`,
  );
  const [third] = await hookline.sql<{ at: Date }>(
    `SELECT accepted_at AS at FROM events WHERE tenant = 'paging' AND id LIKE '%\\_3'`,
  );
  const time = third!.at.toISOString();
  const ids = (query: string) => each('eventId', `msg?${query}`);

  for (const types of [
    'event_types=x,z',
    'event_types=x&event_types=z',
    'event_types[]=x&event_types[1]=z',
  ]) {
    expect(await ids(types)).toEqual(['3', '1']);
  }
  expect(await ids('channel=eu')).toEqual(['2']);
  expect(await ids('tag=vip')).toEqual(['3']);
  expect(await ids(`before=${time}`)).toEqual(['2', '1']);

  const first = await list('msg?limit=2');
  const second = await list(`msg?limit=2&iterator=${first.iterator}`);
  expect(second).toMatchObject({ data: [{ eventId: '3' }, { eventId: '2' }], done: false });
  expect(await list(`msg?limit=2&iterator=${second.iterator}`)).toMatchObject({
    data: [{ eventId: '1' }],
    done: true,
  });
  expect(await list(`msg?limit=2&iterator=${second.prevIterator}`)).toEqual({ ...first, done: true });

  const fromThen = await list(`msg?limit=2&after=${time}`);
  expect(fromThen).toMatchObject({ data: [{ eventId: '4' }, { eventId: '3' }], done: false });
  expect(await ids(`after=${time}&iterator=${fromThen.prevIterator}`)).toEqual(['5']);
  expect(await ids(`limit=2&after=${time}&before=2100-01-01T00:00:00Z`)).toEqual(['5', '4']);
  for (const [field, value] of [
    ['iterator', 'msg_1'],
    ['channel', ''],
    ['unknown', '1'],
  ]) {
    expect(await api.call(422, 'GET', `${root}/msg?${field}=${value}`)).toMatchObject({
      detail: [{ loc: ['query', field] }],
    });
  }
});

test('a page of large payloads ends early, and its iterator leads on', async () => {
  const { list, publish } = await application('large');
  for (const id of '123456') await publish(id, { payload: { text: 'x'.repeat(900_000) } });

  const first = await list('msg');

  expect([first.data.length, first.done]).toEqual([5, false]);
  expect(await list(`msg?iterator=${first.iterator}`)).toMatchObject({
    data: [{ eventId: '1' }],
    done: true,
  });
  expect((await list('msg?with_content=false')).data).toHaveLength(6);
});

test('attempts are listed by message and by endpoint, filtered, paged, and found by their ids', async () => {
  const { app, root, list, each, publish, filled, endpoint } = await application('attempts');
  const flaky = await endpoint('flaky', inTurn(reply(503, {}, 'busy'), reply(200, {}, 'thanks')));
  const closed = await endpoint('closed');
  await closed.receiver.close();
  const one = await publish('one', { channels: ['eu'], tags: ['vip'] });
  await filled('attempt/msg/one', 4);
  const two = await publish('two', { eventType: 'c.d' });
  await filled('attempt/msg/two', 4);

  const { data: all } = await svix.messageAttempt.listByEndpoint(app, 'flaky', { withMsg: true });
  expect(all).toMatchObject([
    {
      msgId: two.id,
      endpointId: flaky.id,
      url: flaky.receiver.url,
      response: 'thanks',
      statusText: 'success',
    },
    { msgId: two.id, response: 'busy', responseStatusCode: 503, status: 2, triggerType: 0 },
    { msgId: one.id, msg: { eventId: 'one', payload: { n: 1 } } },
    { id: expect.stringMatching(/^atmpt_\w{27}$/) },
  ]);
  const ids = all.map(({ id }) => id);
  expect(await svix.messageAttempt.get(app, 'two', ids[1]!)).toEqual({ ...all[1], msg: undefined });
  for (const wrong of [ids[2], 'atmpt_1', `atmpt_${'z'.repeat(27)}`]) {
    await api.call(404, 'GET', `${root}/msg/two/attempt/${wrong}`);
  }
  expect((await list('attempt/msg/one?status_code_class=0')).data).toMatchObject(
    Array(2).fill({
      endpointId: closed.id,
      responseStatusCode: 0,
      response: expect.stringMatching(/refused/i),
    }),
  );
  expect(await each('response', 'attempt/msg/one?endpoint_id=flaky&with_content=false')).toEqual([
    '{}',
    '{}',
  ]);
  expect(await each('id', 'attempt/msg/one?event_types=c.d')).toEqual([]);

  const retriedAt = all[0]!.timestamp.toISOString();
  for (const [query, expected] of Object.entries({
    'status=2': [1, 3],
    'status=0': [0, 2],
    'status=3': [],
    'status_code_class=500&channel=eu': [3],
    'tag=vip': [2, 3],
    'event_types=c.d': [0, 1],
    [`after=${retriedAt}`]: [0],
    [`before=${retriedAt}`]: [1, 2, 3],
    [`limit=2&iterator=${ids[0]}`]: [1, 2],
    [`limit=2&iterator=-${ids[3]}`]: [1, 2],
    [`iterator=-atmpt_${'z'.repeat(27)}`]: [],
  })) {
    expect([query, await each('id', `attempt/endpoint/flaky?${query}`)]).toEqual([
      query,
      expected.map((at) => ids[at]),
    ]);
  }
  const ofOne = await each('id', 'attempt/msg/one');
  expect(await list('attempt/msg/one?limit=2')).toMatchObject({ iterator: ofOne[1], done: false });
  expect(await each('id', `attempt/msg/one?iterator=${ofOne[1]}`)).toEqual(ofOne.slice(2));
  expect(await each('id', `attempt/msg/one?iterator=-${ofOne[2]}`)).toEqual(ofOne.slice(0, 2));
});

test("an endpoint's messages and a message's destinations show how each delivery stands, and one can be sent again", async () => {
  const { app, root, list, each, publish, filled, endpoint } = await application('standing');
  const answers = byId((id) => (id.endsWith('dead') ? 500 : 200));
  const transform =
    'function handler(webhook) { webhook.cancel = webhook.payload.skip === true; return webhook; }';
  const main = await endpoint('main', answers, { transform });
  const other = await endpoint('other');
  await publish('sent');
  await publish('dead');
  await publish('skipped', { payload: { skip: true } });
  await publish('later', { deliverAt: new Date(Date.now() + 600_000) });
  await eventually(async () => expect(await each('status', 'endpoint/main/msg')).toEqual([1, 0, 2, 0]));

  expect((await svix.messageAttempt.listAttemptedMessages(app, 'main')).data).toMatchObject([
    { eventId: 'later', statusText: 'pending', nextAttempt: expect.any(Date) },
    { eventId: 'skipped', statusText: 'canceled', payload: { skip: true } },
    { eventId: 'dead', statusText: 'fail' },
    { eventId: 'sent', statusText: 'success' },
  ]);
  for (const [query, expected] of Object.entries({
    'status=0': ['skipped', 'sent'],
    'status=0&expanded_statuses=true': ['sent'],
    'status=1': ['later'],
    'status=2': ['dead'],
    'status=4': ['skipped'],
    'after=2020-01-01T00:00:00Z&limit=2': ['dead', 'sent'],
  })) {
    expect([query, await each('eventId', `endpoint/main/msg?${query}`)]).toEqual([query, expected]);
  }
  expect(await each('status', 'attempt/msg/skipped?endpoint_id=main&expanded_statuses=true')).toEqual([4]);

  await filled('attempt/msg/dead?endpoint_id=other', 1);
  await api.call(204, 'DELETE', `/api/webhooks/${other.id}`);
  const first = await list('msg/dead/endpoint?limit=1');
  expect(first).toMatchObject({
    data: [{ id: main.id, uid: 'main', status: 2, nextAttempt: null }],
    done: false,
  });
  const second = await list(`msg/dead/endpoint?iterator=${first.iterator}`);
  expect(second).toMatchObject({ data: [{ id: other.id, status: 0 }], done: true });
  expect(await each('id', `msg/dead/endpoint?iterator=${second.prevIterator}`)).toEqual([main.id]);

  main.receiver.answer = 200;
  await svix.messageAttempt.resend(app, 'dead', 'main');
  await filled('attempt/msg/dead?endpoint_id=main&status=0', 1);
  await api.call(404, 'POST', `${root}/msg/dead/endpoint/other/resend`);

  main.receiver.answer = reply(503, { 'retry-after': '600' });
  await publish('waits');
  const nextAttempt = expect.any(String);
  expect(await filled('endpoint/main/msg?status=3', 1)).toMatchObject([
    { eventId: 'waits', statusText: 'sending', nextAttempt },
  ]);
  expect((await list('msg/waits/endpoint')).data).toMatchObject([{ statusText: 'fail', nextAttempt }]);
});

test('expunged content is gone from every table, and an expunged message is never sent again', async () => {
  const { app, root, each, publish, filled, endpoint } = await application('expunging');
  const failure = reply(500, { 'x-echo': 'a-private-header' }, 'a-private-failure');
  await endpoint('flaky', inTurn(failure, reply(200, {}, 'kept')));
  await endpoint('sound', reply(200, {}, 'a-private-success'));
  await publish('one', { payload: { text: 'a-private-payload' } });
  const attempts = await filled('attempt/msg/one', 3);
  expect(await columnsHolding(hookline, 'a-private-')).toEqual(
    ['attempts.excerpt', 'attempts.exchange', 'events.body'].sort(),
  );

  for (const { id } of attempts.filter(({ response }) => response !== 'kept')) {
    await svix.messageAttempt.expungeContent(app, 'one', id);
  }

  expect((await each('response', 'attempt/msg/one')).sort()).toEqual(['EXPUNGED', 'EXPUNGED', 'kept']);
  expect(await each('responseStatusCode', 'attempt/msg/one?status=2')).toEqual([500]);
  expect(await columnsHolding(hookline, 'a-private-')).toEqual(['events.body']);

  await svix.message.expungeContent(app, 'one');

  expect(await svix.message.get(app, 'one')).toMatchObject({ eventType: 'a.b', payload: { expired: true } });
  expect(await each('eventId', 'msg')).toEqual(['one']);
  expect(await columnsHolding(hookline, 'a-private-')).toEqual([]);
  expect(await api.call(400, 'POST', `${root}/msg/one/endpoint/sound/resend`)).toMatchObject({
    code: 'missing_payload',
  });
});

test('an example that was sent is a message, and expunging it erases the kept answer that holds it', async () => {
  const { app, root, each, endpoint } = await application('example');
  await endpoint('main');
  const send = () =>
    api.request<Item>(
      'POST',
      `${root}/endpoint/main/send-example`,
      { eventType: 'svix.ping' },
      { 'idempotency-key': 'once' },
    );
  const { id } = (await send()).body;
  expect(await svix.message.get(app, id)).toMatchObject({
    eventType: 'svix.ping',
    payload: { success: true },
  });
  expect(await each('msgId', 'attempt/endpoint/main')).toEqual([id]);

  await svix.message.expungeContent(app, id);

  expect(await send()).toMatchObject({ status: 409, body: { detail: expect.stringContaining('erased') } });
});

test('expunging an attempt removes an error that quotes content, from its delivery too', async () => {
  const { app, publish, filled, endpoint } = await application('quoting');
  await endpoint('script', 200, {
    transform: 'function handler(webhook) { throw new Error(webhook.payload.text); }',
  });
  await publish('one', { payload: { text: 'a-quoted-payload' } });
  await filled('endpoint/script/msg?status=2', 1);
  const { data } = await svix.messageAttempt.listByMsg(app, 'one');
  expect(data[0]!.response).toContain('a-quoted-payload');

  for (const { id } of data) await svix.messageAttempt.expungeContent(app, 'one', id);

  expect(await columnsHolding(hookline, 'a-quoted-payload')).toEqual(['events.body']);
});

test('a tenant sees no tag or internal event, support sees no content, and reading content is audited', async () => {
  const { app, root, list, publish, filled, endpoint } = await application('sight');
  await endpoint('main', reply(200, {}, 'the-response'));
  await publish('open', { tags: ['the-tag'], payload: { text: 'the-payload' } });
  await publish('inner', { eventType: 'the.internal' });
  const [, attempt] = await filled('attempt/endpoint/main', 2);
  await api.call(200, 'PUT', '/api/event-types/the.internal', { visibility: 'internal' });
  const portal = await issuePortalToken(hookline, app);
  const support = await issueKey(hookline, 'support');
  const lists = ['msg?', 'attempt/msg/open?', 'attempt/endpoint/main?with_msg=true&', 'endpoint/main/msg?'];

  for (const path of [...lists, 'msg/open', `msg/open/attempt/${attempt!.id}`]) {
    const [ofTenant, ofSupport] = await Promise.all(
      [portal, support].map(async (key) => JSON.stringify(await list(path, key.api))),
    );
    expect(ofTenant).toMatch(/the-payload|the-response/);
    expect(ofTenant).not.toMatch(/the-tag|inner|the\.internal/);
    expect(ofSupport).toContain('hidden');
    expect(ofSupport).not.toMatch(/the-payload|the-response/);
  }
  for (const path of lists) await portal.api.call(403, 'GET', `${root}/${path}tag=the-tag`);
  for (const path of ['msg/inner', 'attempt/msg/inner', 'msg/inner/endpoint']) {
    await portal.api.call(404, 'GET', `${root}/${path}`);
  }
  const entries = await api.pages<{ action: string }>('/api/audit', { key_id: portal.id });
  expect(new Set(entries.flat().map(({ action }) => action))).toEqual(
    new Set(['event.list', 'event.read', 'delivery.list', 'delivery.read']),
  );
});

test('a search that runs out of time at every step still finds each match once, in either direction', async () => {
  const { endpoint: subscribe } = await application('history');
  const { id } = await subscribe('main');
  const [{ seq: endpoint }] = (await hookline.sql(`SELECT seq FROM endpoints WHERE id = $1`, [id])) as [
    { seq: number },
  ];
  // Every delivery has two attempts. One in 400 is in a channel, and died of a 500.
  await hookline.sql(
    `WITH numbers AS (SELECT n, n % 400 = 0 AS is_rare FROM generate_series(1, 1500) AS n),
     events AS (
       INSERT INTO lasting_events (seq, tenant, id, type, body, channels)
       SELECT n, 'history', n, 't', '{}', CASE WHEN is_rare THEN '{rare}'::text[] END FROM numbers
     ), deliveries AS (
       INSERT INTO finished_deliveries (event_seq, endpoint_seq, finished_at, status, dead_reason)
       SELECT n, $1, now(), CASE WHEN is_rare THEN 'dead' ELSE 'delivered' END, CASE WHEN is_rare THEN 'exhausted' END FROM numbers
     )
     INSERT INTO separate_attempts (event_seq, endpoint_seq, attempted_at, duration_ms, response_status, truncated, url)
     SELECT n, $1, now() + try * interval '1 ms', 1, CASE WHEN is_rare THEN 500 ELSE 200 END, false, ''
     FROM numbers, generate_series(1, 2) AS try`,
    [endpoint],
  );
  const database = await openDatabase(hookline.databaseUrl);
  onCleanup(() => database.destroy());
  const db = database.manager;
  async function follow<Key>(
    search: (cursor?: Key) => Promise<{ cursor: Key | null; keys?: DeliveryKey[]; attempts?: AttemptKey[] }>,
  ) {
    const pages: number[][] = [];
    for (let cursor: Key | null | undefined; cursor !== null;) {
      const page = await search(cursor);
      pages.push((page.keys ?? page.attempts!).map(({ event }) => event));
      ({ cursor } = page);
    }
    return pages;
  }

  for (const [direction, rare] of [
    ['older', [1200, 800, 400]],
    ['newer', [400, 800, 1200]],
  ] as const) {
    const window = { direction, limit: 1, budgetMs: 0 };
    const [events, deliveries, failed, attempts] = [
      await follow<DeliveryKey>((cursor) =>
        searchEvents(db, { ...window, cursor, tenant: 'history', channel: 'rare' }),
      ),
      await follow<DeliveryKey>((cursor) =>
        searchDeliveries(db, { ...window, cursor, endpoint, channel: 'rare', types: ['t'] }),
      ),
      await follow<DeliveryKey>((cursor) =>
        searchDeliveries(db, { ...window, cursor, endpoint, status: 'failed' }),
      ),
      await follow<AttemptKey>((cursor) =>
        searchAttemptsAtEndpoint(db, { ...window, cursor, endpoint, statusClass: 500 }),
      ),
    ];

    for (const pages of [events, deliveries, failed]) expect(pages.flat()).toEqual(rare);
    expect(attempts.flat()).toEqual(rare.flatMap((event) => [event, event]));
    for (const pages of [events, deliveries, attempts]) expect(pages).toContainEqual([]);
  }
});
