import { beforeAll, expect, test } from '@jest/globals';
import { changeWebhook } from '../harness/change-webhook.js';
import {
  type Answer,
  byId,
  type Endpoint,
  eventually,
  expectProblem,
  type Hookline,
  installHookline,
  type Receiver,
  startReceiver,
  type Subscriber,
} from '../harness/index.js';
import { type MailServer, startMailServer } from '../harness/mail-server.js';

interface Notice {
  type: string;
  data: { webhook_id: string; count: number; event_ids: string[] };
}

const FAILING = 'hookline.endpoint.failing';
const RECOVERED = 'hookline.endpoint.recovered';
const DISABLED = 'hookline.endpoint.disabled';
const DEAD = 'hookline.deliveries.dead';

let hookline: Hookline;
let mail: MailServer;
let operator: Receiver;

beforeAll(async () => {
  mail = await startMailServer();
  hookline = await installHookline({
    HOOKLINE_SMTP_URL: mail.url,
    HOOKLINE_EMAIL_FROM: 'webhooks@hookline.test',
    HOOKLINE_NOTICE_WINDOW: '500ms',
    HOOKLINE_BREAKER_AFTER: '1ms',
    HOOKLINE_PROBE_INTERVAL: '300ms',
    HOOKLINE_RETRY_SCHEDULE: '50ms,1h',
  });
  await Promise.all([hookline.start(), hookline.start()]);
  operator = await startReceiver();
  await hookline.tenant('hookline:operator').subscribe(operator.url, { events: ['hookline.*'] });
});

async function withContact(
  answer: Answer,
  fields: object = {},
  atFirst: object = {},
): Promise<Subscriber & { contact: string }> {
  const subscriber = await hookline.subscriber(answer, atFirst);
  const contact = `${subscriber.tenant.name}@acme.test`;
  await changeWebhook(hookline, subscriber.endpoint, { contact_email: contact, ...fields });
  return { ...subscriber, contact };
}

async function trip({ tenant, endpoint }: Subscriber): Promise<string[]> {
  const ids = await tenant.publishMany(30);
  await endpoint.shows({ breaker: 'open' });
  return ids;
}

function noticesOf({ id }: Endpoint, receiver = operator): Notice[] {
  return receiver.requests
    .map(({ body }) => JSON.parse(String(body)) as Notice)
    .filter(({ data }) => data.webhook_id === id);
}

const typesOf = (endpoint: Endpoint) => noticesOf(endpoint).map(({ type }) => type);

function announced(endpoint: Endpoint, type: string): Promise<void> {
  return eventually(() => expect(typesOf(endpoint)).toContain(type));
}

/** Waits until all that has happened to the webhook has been published, emailed and sent to the operator. */
function allTold(endpoint: Endpoint): Promise<void> {
  return eventually(async () => {
    const [untold] = await hookline.sql(
      `SELECT (SELECT count(*)::int FROM deliveries WHERE endpoint_seq = endpoints.seq AND dead_letter_due_at IS NOT NULL) AS letters,
         count(due_at)::int AS due, count(stage)::int AS notices
       FROM endpoints LEFT JOIN notices ON endpoint_seq = endpoints.seq WHERE endpoints.id = $1 GROUP BY endpoints.seq`,
      [endpoint.id],
    );
    expect(untold).toEqual({ letters: 0, due: 0, notices: noticesOf(endpoint).length });
  });
}

async function subjectsOf({ endpoint, contact }: Subscriber & { contact: string }): Promise<string[]> {
  await allTold(endpoint);
  return (await mail.received(contact, 0)).map(({ subject }) => subject.replace(/.* to \S+ /, ''));
}

test.concurrent.each([503, 404])(
  'an outage with %i makes one failure and one recovery, as events and as emails',
  async (status) => {
    const subscriber = await withContact(status);
    const { tenant, receiver, endpoint } = subscriber;
    const watcher = await startReceiver();
    await tenant.subscribe(watcher.url, { events: ['hookline.endpoint.*'] });
    const everything = await tenant.subscribe((await startReceiver()).url);
    const ids = await trip(subscriber);
    await mail.received(subscriber.contact, 1);
    await receiver.received(receiver.requests.length + 3);

    receiver.answer = 200;

    await announced(endpoint, RECOVERED);
    expect(await subjectsOf(subscriber)).toEqual([
      expect.stringMatching(/are failing|could not be/),
      'are arriving again',
    ]);
    expect(typesOf(endpoint).filter((type) => type !== DEAD)).toEqual([FAILING, RECOVERED]);
    expect(typesOf(endpoint).includes(DEAD)).toBe(status === 404);
    await watcher.received(2);
    expect(noticesOf(endpoint, watcher)).toEqual(noticesOf(endpoint).filter(({ type }) => type !== DEAD));
    expect(noticesOf(endpoint, watcher)[0]!.data).toEqual({
      tenant: tenant.name,
      webhook_id: endpoint.id,
      url: receiver.url,
      failing_since: expect.stringMatching(/Z$/),
      last_error: `The endpoint answered ${status}.`,
    });
    expect(await everything.eventIds()).toEqual(ids);
  },
);

test.concurrent(
  'an outage that begins with an email of dead deliveries makes no second email of failure',
  async () => {
    const subscriber = await withContact(404);
    const { tenant, receiver, endpoint, contact } = subscriber;
    const first = await tenant.post();
    expect((await mail.received(contact, 1))[0]!.text).toContain(first);
    await trip(subscriber);

    receiver.answer = 200;

    await announced(endpoint, RECOVERED);
    expect(await subjectsOf(subscriber)).toEqual(['could not be delivered', 'are arriving again']);
    expect(typesOf(endpoint)).toContain(FAILING);
  },
);

test.concurrent(
  'a new URL that works is a recovery, and each notice names the URL that it is about',
  async () => {
    const subscriber = await withContact(500);
    const { receiver, endpoint, contact } = subscriber;
    const url = `${(await startReceiver()).url}?token=private`;
    await trip(subscriber);

    await endpoint.update({ url });

    await announced(endpoint, RECOVERED);
    expect(await subjectsOf(subscriber)).toEqual(['are failing', 'are arriving again']);
    expect(noticesOf(endpoint).toSorted((a, b) => a.type.localeCompare(b.type))).toMatchObject([
      { type: FAILING, data: { url: receiver.url } },
      { type: RECOVERED, data: { url } },
    ]);
    const [, recovery] = await mail.received(contact, 2);
    expect(recovery!.text).toContain(endpoint.id);
    expect(recovery!.text).not.toContain('private');
  },
);

test.concurrent(
  'disabling is announced once, with its reason, even if the webhook is enabled at once',
  async () => {
    // Paused from the start: a later pause may not have reached its lane before the resume does.
    const subscriber = await withContact(410, {}, { paused: true });
    const { tenant, endpoint } = subscriber;
    await Promise.all([tenant.post(), tenant.post(), tenant.post()]);
    await endpoint.update({ paused: false });
    await endpoint.shows({ active: false });

    await endpoint.update({ active: true, paused: true });

    expect(await subjectsOf(subscriber)).toEqual(['have been turned off']);
    expect(noticesOf(endpoint).filter(({ type }) => type !== DEAD)).toMatchObject([
      { type: DISABLED, data: { reason: 'gone' } },
    ]);
  },
);

test.concurrent('dying deliveries are grouped and named, and emailed once', async () => {
  const subscriber = await withContact(400);
  const { tenant, endpoint } = subscriber;
  const ids: string[] = [];
  for (const count of [8, 4]) {
    ids.push(...(await tenant.publishMany(count)));
    await endpoint.allReach(ids, 'dead');
    await allTold(endpoint);
  }

  const notices = noticesOf(endpoint);
  expect(notices.flatMap(({ data }) => data.event_ids).sort()).toEqual(ids.sort());
  expect(notices.reduce((sum, { data }) => sum + data.count, 0)).toBe(12);
  expect(notices.length).toBeLessThan(6);
  expect(await subjectsOf(subscriber)).toEqual(['could not be delivered']);
});

test.concurrent('an address that the server refuses is given up', async () => {
  const { tenant, endpoint } = await withContact(400, { contact_email: 'unknown@acme.test' });

  await endpoint.reaches(await tenant.post(), 'dead');

  await allTold(endpoint);
  expect(hookline.logged("a contact's address was refused")).toEqual([expect.stringContaining(endpoint.id)]);
});

test.concurrent('two failing subscribers to hookline.* cause no notices about each other', async () => {
  const tenant = hookline.tenant();
  const { url } = await startReceiver(400);
  const watchers = [
    await tenant.subscribe(url, { events: ['hookline.*'] }),
    await tenant.subscribe(url, { events: ['hookline.*'] }),
  ];
  // Enough notices to open the watchers' breakers.
  await Promise.all(Array.from({ length: 25 }, () => tenant.subscribe(url, { dedicated_topic: false })));

  await tenant.post();

  for (const watcher of watchers) {
    await watcher.shows({ breaker: 'open' });
    await allTold(watcher);
    expect(noticesOf(watcher)).toEqual([]);
  }
});

test.concurrent('a webhook that takes its own notices, and nothing else, has not recovered', async () => {
  const answer = byId((id) => (id.startsWith('hookline_') ? 200 : 500));
  const subscriber = await withContact(answer, { events: ['*', 'hookline.*'] });
  const { tenant, receiver, endpoint } = subscriber;
  await tenant.publishMany(30);
  await eventually(async () =>
    expect(await endpoint.deliveries('delivered')).toMatchObject([{ event_type: FAILING }]),
  );
  await trip(subscriber);
  expect(await subjectsOf(subscriber)).toEqual(['are failing']);

  receiver.answer = 200;

  await announced(endpoint, RECOVERED);
  expect(await subjectsOf(subscriber)).toEqual(['are failing', 'are arriving again']);
});

test.concurrent("publishers cannot imitate Hookline's own events", async () => {
  const tenant = hookline.tenant();
  for (const [field, value] of Object.entries({ type: FAILING, id: 'hookline_1' })) {
    expectProblem(
      await hookline.api.request('POST', '/api/events', tenant.event({ [field]: value })),
      400,
      field,
    );
    await tenant.publish({ [field]: value });
  }

  await eventually(async () => {
    expect((await hookline.api.pages('/api/rejected-records', { tenant: tenant.name })).flat()).toHaveLength(
      2,
    );
  });
  expect(await hookline.api.pages('/api/events', { tenant: tenant.name })).toEqual([[]]);
});
