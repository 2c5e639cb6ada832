import type { TLSSocket } from 'node:tls';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { CONTRACT_SETTINGS, describeContract } from '../destinations/contract.js';
import {
  type Answer,
  expectProblem,
  expectSigned,
  Gate,
  type Hookline,
  issuePortalToken,
  keysInTurn,
  type Receiver,
  reply,
  startHookline,
  startReceiver,
} from '../harness/index.js';
import { type Certificates, issueCertificates } from '../harness/certificates.js';

let hookline: Hookline;
let certificates: Certificates;

beforeAll(async () => {
  certificates = await issueCertificates('127.0.0.1');
  hookline = await startHookline({
    ...CONTRACT_SETTINGS,
    HOOKLINE_RETRY_MIN_STEP: '200ms',
    HOOKLINE_CLIENT_CERT_FILE: certificates.client.certFile,
    HOOKLINE_CLIENT_KEY_FILE: certificates.client.keyFile,
    HOOKLINE_EGRESS_ADDRESSES: '203.0.113.7, 198.51.100.0/28',
    HOOKLINE_DESTINATIONS: 'pull',
  });
});

const idsIn = ({ body }: { body: Buffer }) =>
  (JSON.parse(String(body)) as { id: string }[]).map(({ id }) => id);
const batchesOf = ({ requests }: Receiver) => requests.map(idsIn);

/** Answers `status` to a batch that holds one of these events, and notes the events of every other. */
function failing(bad: string[], status: number, accepted: string[]): Answer {
  return (response, request) => {
    const ids = idsIn(request);
    const isBad = ids.some((id) => bad.includes(id));
    if (!isBad) accepted.push(...ids);
    response.writeHead(isBad ? status : 200).end();
  };
}

describe('a batch', () => {
  test('goes once it is full, signed, and each delivery has its own history', async () => {
    const { tenant, receiver, endpoint } = await hookline.subscriber(200, {
      batch: { max_events: 10, max_wait: 60 },
    });
    const ids = await tenant.publishMany(20);
    await endpoint.allReach(ids, 'delivered');

    expect(batchesOf(receiver)).toEqual([ids.slice(0, 10), ids.slice(10)]);
    expect(receiver.ids).toEqual([expect.stringMatching(/^hookline_batch_/), expect.any(String)]);
    expect(receiver.repeats).toEqual([]);
    for (const request of receiver.requests) expectSigned(request, endpoint.secret);
    expect((await endpoint.delivery(ids[3]!)).attempts).toMatchObject([{ response_status: 200 }]);
    expect(await endpoint.sentRequest(ids[3]!)).toMatchObject({ exact: false });
  });

  test.each([true, false])(
    'that is not full waits for max_wait, with dedicated_topic %s',
    async (dedicated_topic) => {
      const batch = { max_events: 10, max_wait: 1.5 };
      const { tenant, receiver, endpoint } = await hookline.subscriber(200, { batch, dedicated_topic });
      const before = Date.now();
      const ids = await tenant.publishMany(3);
      const [request] = await receiver.received(1);
      expect(idsIn(request!)).toEqual(ids);
      expect(request!.receivedAt - before).toBeGreaterThanOrEqual(1500);
      await endpoint.delete();
    },
  );

  test('that is waiting goes when batching is turned off', async () => {
    const { tenant, receiver, endpoint } = await hookline.subscriber(200, { batch: { max_wait: 60 } });
    const id = await tenant.post();
    await endpoint.update({ batch: null });
    await endpoint.reaches(id, 'delivered');
    expect(receiver.ids).toEqual([id]);
  });

  test('is at most 1 MiB, unless it holds one event', async () => {
    const fields = {
      batch: { max_events: 1000, max_wait: 0.2 },
      format: { id_field: 'a_longer_name_for_the_id' },
    };
    const { tenant, receiver, endpoint } = await hookline.subscriber(200, { ...fields, paused: true });
    const events = [...Array<number>(9).fill(256 * 1024), 1024 * 1024].map((bytes) =>
      tenant.eventOfSize(bytes),
    );
    for (const event of events) await hookline.api.call(202, 'POST', '/api/events', event);
    await endpoint.update({ paused: false });
    await endpoint.allReach(
      events.map(({ id }) => id),
      'delivered',
    );

    const sizes = receiver.requests.map((request) => ({
      events: idsIn(request).length,
      bytes: request.body.length,
    }));
    expect(sizes.filter(({ events, bytes }) => events > 1 && bytes > 1024 * 1024)).toEqual([]);
    expect(Math.max(...sizes.map(({ events }) => events))).toBe(3);
  });

  test('counts once against max_concurrency', async () => {
    const gate = new Gate();
    const fields = { batch: { max_events: 5, max_wait: 60 }, max_concurrency: 2 };
    const { tenant, receiver, endpoint } = await hookline.subscriber(gate.answer, fields);
    const ids = await tenant.publishMany(30);
    await receiver.received(2);
    gate.open();
    await endpoint.allReach(ids, 'delivered');
    expect(receiver.mostAtOnce).toBe(2);
    expect(batchesOf(receiver).map(({ length }) => length)).toEqual([5, 5, 5, 5, 5, 5]);
  });

  test('that is refused is split, so that only the event at fault dies, and each key keeps its order', async () => {
    const accepted: string[] = [];
    const fields = { batch: { max_events: 8, max_wait: 0.2 }, ordered: true };
    const { tenant, endpoint } = await hookline.subscriber(failing(['evt_3'], 422, accepted), fields);
    const events = await tenant.publishKeyed(keysInTurn(24, 8));
    const good = events.filter(({ id }) => id !== 'evt_3');
    await endpoint.allReach(
      good.map(({ id }) => id),
      'delivered',
    );

    expect(accepted).toHaveLength(good.length);
    const keyOf = (id: string) => events.find((event) => event.id === id)!.key;
    const byKey = (ids: string[]) => ids.toSorted((a, b) => keyOf(a).localeCompare(keyOf(b)));
    expect(byKey(accepted)).toEqual(byKey(good.map(({ id }) => id)));
    const dead = await endpoint.reaches('evt_3', 'dead');
    expect(dead.dead_reason).toBe('refused');
    expect(dead.attempts.map(({ error }) => error)).toContain(
      'The endpoint answered 422 to a batch of 8 events.',
    );
    expect(await endpoint.read()).toMatchObject({ breaker: 'closed' });
  });

  test.each([401, 403, 404])('is not split for a %i', async (status) => {
    const { tenant, receiver, endpoint } = await hookline.subscriber(status, {
      batch: { max_events: 4, max_wait: 60 },
    });
    await endpoint.allReach(await tenant.publishMany(4), 'dead');
    expect(receiver.requests).toHaveLength(1);
  });

  test('does not let an event that always gets a 500 take the others with it', async () => {
    const accepted: string[] = [];
    const fields = { batch: { max_events: 6, max_wait: 0.5 }, retry_schedule: ['200ms'] };
    const { tenant, endpoint } = await hookline.subscriber(failing(['evt_2'], 500, accepted), fields);
    const good = (await tenant.publishMany(6)).filter((id) => id !== 'evt_2');
    await endpoint.allReach(good, 'delivered');
    expect(await endpoint.reaches('evt_2', 'dead')).toMatchObject({
      dead_reason: 'exhausted',
      attempt_count: 2,
    });
  });

  test('whose events must go one by one does not send those that were erased meanwhile', async () => {
    const fields = { format: 'svix', paused: true, rate_limit: 4 } as const;
    const { tenant, receiver, endpoint } = await hookline.subscriber(200, fields);
    const ids = await tenant.publishMany(10);
    await endpoint.allReach(ids, 'pending');
    await endpoint.update({ format: null, batch: { max_wait: 0 }, paused: false });
    await receiver.received(1);
    const erased = ids.at(-1)!;
    await hookline.api.call(204, 'DELETE', `/api/events/${erased}?tenant=${tenant.name}`);
    const last = await tenant.post();
    await endpoint.allReach([...ids.filter((id) => id !== erased), last], 'delivered');
    expect(receiver.ids).not.toContain(erased);
  });

  test('leaves out a delivery that was made in a format with no id, and sends that as it was', async () => {
    const { tenant, receiver, endpoint } = await hookline.subscriber(200, { format: 'svix', paused: true });
    const earlier = await tenant.post({ data: { a: 1 } });
    await endpoint.update({ format: null, batch: { max_wait: 0 } });
    const later = await tenant.post();
    await endpoint.update({ paused: false });
    await endpoint.allReach([earlier, later], 'delivered');
    expect(String(receiver.requests.find(({ id }) => id === earlier)!.body)).toBe('{"a":1}');
    expect(idsIn(receiver.requests.find(({ id }) => id !== earlier)!)).toEqual([later]);
  });

  test('of one is what a test sends, and what is signed again', async () => {
    const { receiver, endpoint } = await hookline.subscriber(200, { batch: {} });
    const { event_id } = await endpoint.ping();
    const [request] = receiver.requests;
    expect(idsIn(request!)).toEqual([event_id]);
    expect(request!.headers['webhook-test']).toBe('true');
    expect(await endpoint.sentRequest(event_id)).toMatchObject({ exact: true, body: String(request!.body) });
    const signed = await hookline.api.call(200, 'POST', `${endpoint.path}/deliveries/${event_id}/sign`);
    expect(signed).toMatchObject({ data: { body: String(request!.body) } });
  });

  test('cannot go with what would hide the events in it, or pass its limits', async () => {
    const { endpoint } = await hookline.subscriber(200, { batch: {} });
    const script = 'function handler(webhook) { return webhook; }';
    const batches = [{ max_events: 1001 }, { max_events: 0 }, { max_wait: 61 }, { max_wait: '5s' }];
    for (const change of [
      { format: 'svix' },
      { transform: script },
      ...batches.map((batch) => ({ batch })),
    ]) {
      expectProblem(await hookline.api.request('PATCH', endpoint.path, change), 400, 'batch');
    }
  });
});

describeContract('a batched URL', {
  hookline: () => hookline,
  async open() {
    const accepted: { id: string; body: string }[] = [];
    const accept: Answer = (response, { headers, body }) => {
      if (headers.authorization !== 'Bearer right') return response.writeHead(401).end();
      if (body.length > 100_000) return response.writeHead(413).end();
      for (const event of String(body)
        .slice(1, -1)
        .split(/,(?=\{"id")/)) {
        accepted.push({ id: (JSON.parse(event) as { id: string }).id, body: event });
      }
      return response.end();
    };
    const receiver = await startReceiver(accept);
    const fields = (token: string) => ({
      url: receiver.url,
      headers: { Authorization: `Bearer ${token}` },
      batch: { max_events: 10, max_wait: 0.05 },
    });
    const answering = (answer: Answer) => () => {
      receiver.answer = answer;
      return () => (receiver.answer = accept);
    };
    return {
      fields: fields('right'),
      wrongCredentials: fields('wrong'),
      tooLargeBytes: 200_000,
      received: () => Promise.resolve(accepted),
      throttle: answering(reply(429, { 'retry-after': '1' })),
      refuse: answering(400),
      stop: () => receiver.close().then(() => () => receiver.listen()),
    };
  },
});

describe("a webhook's own retry schedule", () => {
  test('gives its waits and its number of tries, and makes no topic', async () => {
    const { tenant, receiver, endpoint } = await hookline.subscriber(500, {
      retry_schedule: ['700ms', '200ms'],
    });
    const id = await tenant.post();
    expect(await endpoint.reaches(id, 'dead')).toMatchObject({ dead_reason: 'exhausted', attempt_count: 3 });
    const [first, second] = receiver.requests;
    expect(second!.receivedAt - first!.receivedAt).toBeGreaterThanOrEqual(700);
    expect(await hookline.kafka.topics(hookline.topic('retry.700ms'))).toEqual([]);
  });

  test('may be empty, and a long step is no hold', async () => {
    const once = await hookline.subscriber(500, { retry_schedule: [] });
    expect(await once.endpoint.reaches(await once.tenant.post(), 'dead')).toMatchObject({ attempt_count: 1 });

    const { tenant, receiver, endpoint } = await hookline.subscriber(500, { retry_schedule: ['3h'] });
    const id = await tenant.post();
    const waiting = await endpoint.reaches(id, 'retrying');
    expect(waiting.hold).toBeNull();
    expect(Date.parse(waiting.next_attempt_at!) - Date.now()).toBeGreaterThan(3 * 3_600_000);
    receiver.answer = 200;
    await endpoint.retry(id);
    await endpoint.reaches(id, 'delivered');
  });

  test("must keep within the operator's limits", async () => {
    const { endpoint } = await hookline.subscriber();
    for (const [retry_schedule, message] of [
      [['100ms'], 'must have no step under 200ms'],
      [Array<string>(21).fill('1s'), 'must have at most 20 steps'],
      [['4d', '4d'], 'must take at most 7d in all'],
      [['30'], 'must be a whole number with a unit'],
    ] as const) {
      const response = await hookline.api.request('PATCH', endpoint.path, { retry_schedule });
      expectProblem(response, 400, 'retry_schedule');
      expect(response.text).toContain(message);
    }
  });
});

describe('what the operator sets', () => {
  test('the client certificate goes to each URL whose webhook has none of its own', async () => {
    const { ca, otherCa, server, client, stranger } = certificates;
    const shown: string[] = [];
    const note: Answer = (response) => {
      shown.push((response.socket as TLSSocket).getPeerX509Certificate()!.toString().trim());
      response.end();
    };
    const receiver = await startReceiver(note, {
      tls: { ...server, ca: [ca.cert, otherCa.cert], requestCert: true },
    });
    for (const own of [{}, { cert: stranger.cert, key: stranger.key }]) {
      const endpoint = await hookline.tenant().subscribe(receiver.url, { tls: { ca: ca.cert, ...own } });
      await endpoint.ping();
      expect(await endpoint.read()).toMatchObject({ tls: { has_client_certificate: 'cert' in own } });
    }
    expect(shown).toEqual([client.cert.trim(), stranger.cert.trim()]);
  });

  test('a customer is shown the addresses and the types on offer, and can use no other type', async () => {
    const { api } = await issuePortalToken(hookline, hookline.tenant().name);
    const { data } = await api.call<{ data: { destinations: { type: string; offered: boolean }[] } }>(
      200,
      'GET',
      '/api/delivery-options',
    );
    expect(data).toMatchObject({ egress_addresses: ['203.0.113.7/32', '198.51.100.0/28'], aws_role: null });
    expect(data.destinations.filter(({ offered }) => offered)).toMatchObject([{ type: 'pull' }]);

    const destination = { type: 'kafka', brokers: ['127.0.0.1:1'], topic: 'events' };
    const refused = await api.request('POST', '/api/webhooks', { events: ['*'], destination });
    expectProblem(refused, 400, 'destination');
    expect(refused.text).toContain('must be one of pull');
  });
});

test('a webhook changes between a URL and a destination, and takes back what it shows', async () => {
  const { receiver, endpoint } = await hookline.subscriber(200, { headers: { 'X-Token': 'a secret value' } });
  const patch = (change: object) => hookline.api.request('PATCH', endpoint.path, change);
  const destination = { type: 'pull' };
  expectProblem(await patch({ destination }), 400, 'headers');
  const pulled = await endpoint.update({ ...(await endpoint.read()), destination, headers: null });
  expect(pulled).toMatchObject({ destination, url: 'pull:' });
  expect(await endpoint.update(pulled)).toEqual(pulled);
  expectProblem(await patch({ url: receiver.url }), 400, 'url');
  expectProblem(await patch({ batch: {} }), 400, 'batch');
  expectProblem(await patch({ ...pulled, destination: null }), 400, 'url');
  expect(await endpoint.update({ url: receiver.url, destination: null })).toMatchObject({
    destination: null,
  });
  expect((await endpoint.ping()).attempt.response_status).toBe(200);
});
