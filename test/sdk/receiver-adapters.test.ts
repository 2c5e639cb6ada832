import 'reflect-metadata';
import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Readable } from 'node:stream';
import {
  batchHandler,
  webhookHandler as expressHandler,
  type ReceiverOptions,
  type Webhook,
} from '@hookline/sdk/express';
import { batchHandler as fetchBatchHandler, webhookHandler as fetchHandler } from '@hookline/sdk/fetch';
import { VerifiedBatch, VerifiedWebhook, verifyWebhooks } from '@hookline/sdk/nest-receiver';
import { BODY_LIMIT } from '@hookline/sdk/verify';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { Body, Controller, Module, Post, Res } from '@nestjs/common';
import { NestFactory, type AbstractHttpAdapter } from '@nestjs/core';
import { ExpressAdapter } from '@nestjs/platform-express';
import express from 'express';
import { DEFAULT_FORMAT, batchOf, newSecret, publicKeyOf, signedHeaders, signingKeysOf } from '#core';
import { eventually, type Hookline, onCleanup, startHookline } from '../harness/index.js';
import { FastifyAdapter } from '../harness/nest-fastify.js';

type Handle = (webhook: Webhook) => unknown;
type Start = (options: ReceiverOptions, handle: Handle) => Promise<string>;

const secret = newSecret();
const quiet = { secret, onError: () => undefined };
const ignore = () => undefined;
let hookline: Hookline;

beforeAll(async () => {
  hookline = await startHookline();
});

async function serve(listener: RequestListener) {
  const server = createServer(listener);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onCleanup(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/hooks`;
}

function serveFetch(handler: (request: Request) => Promise<Response>) {
  return serve((incoming, outgoing) => {
    const headers = incoming.headers as Record<string, string>;
    const body = Readable.toWeb(Readable.from(incoming, { objectMode: false })) as ReadableStream;
    void handler(
      new Request('http://127.0.0.1/hooks', { method: 'POST', headers, body, duplex: 'half' }),
    ).then(async (response) =>
      outgoing.writeHead(response.status, [...response.headers].flat()).end(await response.text()),
    );
  });
}

async function serveNest(
  adapter: AbstractHttpAdapter,
  options: ReceiverOptions,
  handle: Handle,
  path = '/hooks',
) {
  @Controller('hooks')
  class Hooks {
    @Post()
    async receive(@VerifiedWebhook() webhook: Webhook) {
      await handle(webhook);
    }

    @Post('batch')
    async receiveAll(@VerifiedBatch() webhooks: Webhook[]) {
      for (const webhook of webhooks) await handle(webhook);
    }

    @Post('own-response')
    respond(@VerifiedWebhook() webhook: Webhook, @Res() response: { send(): void }) {
      handle(webhook);
      response.send();
    }

    @Post('echo')
    echo(@Body() body: unknown) {
      return body;
    }
  }
  @Module({ controllers: [Hooks] })
  class App {}

  const app = await NestFactory.create(App, adapter, { logger: false, forceCloseConnections: true });
  onCleanup(() => app.close());
  verifyWebhooks(app, { ...options, path });
  await app.listen(0, '127.0.0.1');
  return `${await app.getUrl()}/hooks`;
}

async function deliverTo(url: string, data = '{}') {
  const tenant = hookline.tenant();
  const endpoint = await tenant.subscribe(url, { secret });
  const { id, json } = tenant.rawEvent(data);
  await hookline.api.call(202, 'POST', '/api/events', json);
  return { id, endpoint };
}

async function expectRetriedFault(url: string, message: string) {
  const { id, endpoint } = await deliverTo(url);
  const { attempts } = await endpoint.reaches(id, 'dead', 3);
  expect(attempts[0]).toMatchObject({
    response_status: 500,
    response_excerpt: expect.stringContaining(message),
  });
}

const post = (url: string, body: string) =>
  fetch(url, { method: 'POST', headers: { 'content-type': 'application/json' }, body });

function postSigned(url: string, { id, body }: { id: string; body: Buffer }, key = secret) {
  const signer = { keys: signingKeysOf(key), format: DEFAULT_FORMAT, userAgent: 'test' };
  return fetch(url, { method: 'POST', headers: signedHeaders({ id, body }, signer, Date.now()), body });
}

const envelope = (id: string, data = '9007199254740993') => ({
  id,
  body: Buffer.from(`{"id":"${id}","type":"a.b","created_at":"2027-01-15T08:00:00Z","data":${data}}`),
});
const postBatch = (url: string, ...ids: string[]) => postSigned(url, batchOf(ids.map((id) => envelope(id))));

/** Notes each id, and fails for `bad`. */
function recorder() {
  const ids: string[] = [];
  const handle = async ({ id }: Webhook) => {
    await Promise.resolve(ids.push(id));
    if (id === 'bad') throw new Error('private');
  };
  return { ids, handle };
}

describe.each<[string, Start]>([
  ['Express', (options, handle) => serve(express().post('/hooks', expressHandler(options, handle)))],
  ['Fetch', (options, handle) => serveFetch(fetchHandler(options, handle))],
  ['Nest on Express', (options, handle) => serveNest(new ExpressAdapter(), options, handle)],
  ['Nest on Fastify', (options, handle) => serveNest(new FastifyAdapter(), options, handle)],
])('%s', (_, start) => {
  test.each([
    ['unusual JSON', '{"n": 9007199254740993, "__proto__": {"é": 1}}'],
    ['the largest event', `"${'x'.repeat(1024 * 1024 - 80)}"`],
  ])('takes %s, with its bytes', async (_, data) => {
    const webhooks: Webhook[] = [];
    const { id, endpoint } = await deliverTo(await start(quiet, (webhook) => webhooks.push(webhook)), data);

    expect(await endpoint.reaches(id, 'delivered')).toMatchObject({ attempt_count: 1 });
    expect(webhooks).toMatchObject([{ id, event: { id, type: 'order.completed' } }]);
    expect(webhooks[0]!.body.endsWith(`"data":${data}}`)).toBe(true);
  });

  test("a handler's error is retried, and its message is not given away", async () => {
    let calls = 0;
    const url = await start(quiet, () => (++calls === 1 ? Promise.reject(new Error('private')) : undefined));
    const { id, endpoint } = await deliverTo(url);

    const { attempts } = await endpoint.reaches(id, 'delivered', 2);
    expect(attempts[0]).toMatchObject({ response_status: 500 });
    expect(JSON.stringify(attempts)).not.toContain('private');
  });

  test('each event of a batch is handled in turn, with its own id and bytes', async () => {
    const steps: string[] = [];
    const url = await start(quiet, async ({ id, body }) => {
      steps.push(body);
      await new Promise(setImmediate);
      steps.push(id);
    });

    expect((await postBatch(url, 'b', 'a', 'c')).ok).toBe(true);
    expect(steps).toEqual(['b', 'a', 'c'].flatMap((id) => [envelope(id).body.toString(), id]));
  });

  test('a failure stops a batch and has it halved, and is a 500 once it is alone', async () => {
    const errors: unknown[] = [];
    const { ids, handle } = recorder();
    const url = await start({ secret, onError: (error) => errors.push(error) }, handle);

    const response = await postBatch(url, 'a', 'bad', 'c');
    expect([response.status, ids, errors]).toEqual([422, ['a', 'bad'], [new Error('private')]]);
    expect(await response.text()).not.toContain('private');
    expect((await postBatch(url, 'bad')).status).toBe(500);
  });

  test('the ownership challenge is echoed without the handler, and only if it is signed', async () => {
    const { ids, handle } = recorder();
    const url = await start(quiet, handle);
    const outcomeOf = async (id: string, key?: string) => {
      const { ok, headers } = await postSigned(url, envelope(id, '{"challenge":"abc"}'), key);
      return [ok, headers.get('webhook-challenge-response')];
    };

    expect(await outcomeOf('hookline_test_challenge_1')).toEqual([true, 'abc']);
    expect(await outcomeOf('hookline_test_challenge_1', newSecret())).toEqual([false, null]);
    expect(await outcomeOf('evt_1')).toEqual([true, null]);
    expect(ids).toEqual(['evt_1']);
  });

  test('another secret, no signature and an oversized body never reach the handler', async () => {
    const webhooks: Webhook[] = [];
    const url = await start({ secret: newSecret() }, (webhook) => webhooks.push(webhook));
    const { id, endpoint } = await deliverTo(url);

    expect(await endpoint.reaches(id, 'dead')).toMatchObject({ response_status: 401 });
    expect((await post(url, '{')).status).toBe(401);
    expect((await post(url, 'x'.repeat(BODY_LIMIT + 1))).status).toBe(413);
    expect(webhooks).toEqual([]);
  });
});

describe.each([
  ['Express', ExpressAdapter],
  ['Fastify', FastifyAdapter],
])('the set-up of Nest on %s', (_, Adapter) => {
  test('a route that nothing verifies fails, and is retried', async () => {
    await expectRetriedFault(await serveNest(new Adapter(), quiet, ignore, '/other'), 'verifyWebhooks');
  });

  test('other routes keep their parser and its limit', async () => {
    const url = `${await serveNest(new Adapter(), quiet, ignore)}/echo`;

    expect(await (await post(url, '{"a":1}')).json()).toEqual({ a: 1 });
    expect((await post(url, JSON.stringify(['x'.repeat(1024 * 1024)]))).status).toBe(413);
  });

  test('a method can take a whole batch', async () => {
    const { ids, handle } = recorder();
    const url = `${await serveNest(new Adapter(), quiet, handle, '/hooks/batch')}/batch`;

    expect((await postBatch(url, 'a', 'b')).ok).toBe(true);
    expect((await postBatch(url, 'c', 'bad')).status).toBe(422);
    expect((await postBatch(url, 'bad')).status).toBe(500);
    expect(ids).toEqual(['a', 'b', 'c', 'bad', 'bad']);
  });

  test('a method that sends its own response cannot acknowledge events that it has not seen', async () => {
    const { ids, handle } = recorder();
    const url = `${await serveNest(new Adapter(), quiet, handle, '/hooks/own-response')}/own-response`;

    expect((await postBatch(url, 'a', 'b')).status).toBe(422);
    expect((await postBatch(url, 'a')).ok).toBe(true);
    expect(ids).toEqual(['a']);
  });

  test('a missing secret fails at start', async () => {
    await expect(serveNest(new Adapter(), { secret: '' }, ignore)).rejects.toThrow('missing or empty');
  });
});

test('with Ed25519 and batches, the event that a handler fails on is retried alone, and the rest are delivered', async () => {
  const privateKey = newSecret('ed25519');
  const { ids, handle } = recorder();
  const url = await serve(expressHandler({ ...quiet, secret: publicKeyOf(privateKey)! }, handle));
  const tenant = hookline.tenant();
  const batch = { max_events: 8, max_wait: 60 };
  const endpoint = await tenant.subscribe(url, { secret: privateKey, batch });
  const good = ['a', 'b', 'c', 'd', 'e', 'f', 'g'];
  await hookline.api.call(
    202,
    'POST',
    '/api/events',
    good.toSpliced(3, 0, 'bad').map((id) => tenant.event({ id })),
  );

  for (const id of good) await endpoint.reaches(id, 'delivered');
  await eventually(async () => {
    const { attempts } = await endpoint.delivery('bad');
    expect(attempts.slice(0, 4).map(({ response_status }) => response_status)).toEqual([422, 422, 422, 500]);
  });
  expect(new Set(ids)).toEqual(new Set([...good, 'bad']));
});

test('batchHandler gets the events of each request together', async () => {
  const lists: string[][] = [];
  const handle = (webhooks: Webhook[]) => lists.push(webhooks.map(({ id }) => id));

  await postBatch(await serve(batchHandler(quiet, handle)), 'a', 'b');
  await postSigned(await serveFetch(fetchBatchHandler(quiet, handle)), envelope('c'));

  expect(lists).toEqual([['a', 'b'], ['c']]);
});

test('a body that Express has parsed is reported, and retried', async () => {
  const errors: unknown[] = [];
  const handler = expressHandler({ secret, onError: (error) => errors.push(error) }, ignore);

  await expectRetriedFault(await serve(express().use(express.json(), handler)), 'express.json()');
  expect(errors[0]).toMatchObject({ code: 'body_already_parsed' });
});

test('a body that express.raw() has kept is verified', async () => {
  const app = express().use(express.raw({ type: '*/*' }), expressHandler(quiet, ignore));
  const { id, endpoint } = await deliverTo(await serve(app));

  expect(await endpoint.reaches(id, 'delivered')).toMatchObject({ response_status: 204 });
});

test('a Request that has been read is reported, and retried', async () => {
  const url = await serveFetch((request) => request.json().then(() => fetchHandler(quiet, ignore)(request)));

  await expectRetriedFault(url, 'already been parsed');
});

test('a missing secret stops Express at start, and is retried with Fetch', async () => {
  const options = { ...quiet, secret: undefined };

  expect(() => expressHandler(options, ignore)).toThrow('missing or empty');
  await expectRetriedFault(await serveFetch(fetchHandler(options, ignore)), 'missing or empty');
});
