import { once } from 'node:events';
import { createServer, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { afterEach, expect, test } from '@jest/globals';
import { AdminClient, HooklineError, waitForJob, type Schemas } from './index.js';

type Answer = (response: ServerResponse) => void;

const json =
  (body: object, status = 200): Answer =>
  (response) =>
    response.writeHead(status, { 'retry-after': '0.01' }).end(JSON.stringify(body));
const problem = (status: number) => json({ type: 'about:blank', title: 'No', status, detail: 'why' }, status);
const hangUp: Answer = (response) => response.destroy();

let server: Server;
afterEach(() => server.close().closeAllConnections());

/** A client of a server that gives these answers in turn, and the last one from then on. */
async function scripted(answers: Answer[], patienceMs?: number) {
  const requests: string[] = [];
  server = createServer((request, response) => {
    answers[Math.min(requests.push(request.url!), answers.length) - 1]!(response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { client: new AdminClient({ url, key: 'key', patienceMs }), requests };
}

test('a list goes on past short and empty pages, until the cursor is null', async () => {
  const { client, requests } = await scripted([
    json({ data: [{ id: 'a' }], next_cursor: 'one' }),
    json({ data: [], next_cursor: 'two' }),
    json({ data: [{ id: 'b' }], next_cursor: null }),
  ]);

  const ids: string[] = [];
  for await (const { id } of client.list('/api/events', { query: { type: 't' } })) ids.push(id);

  expect(ids).toEqual(['a', 'b']);
  expect(requests).toEqual(['', '&cursor=one', '&cursor=two'].map((more) => `/api/events?type=t${more}`));
});

test('a read waits out 429 and 503', async () => {
  const { client } = await scripted([problem(429), problem(503), json({ data: { id: 'me' } })]);

  expect(await client.get('/api/me')).toEqual({ data: { id: 'me' } });
});

test('a publish waits out 429, but is not repeated after 503', async () => {
  const { client, requests } = await scripted([problem(429), problem(503), json({})]);

  await expect(client.publish(Buffer.from('{}'))).rejects.toMatchObject({ status: 503, isUnreachable: true });
  expect(requests).toHaveLength(2);
});

test('any other change keeps its key through 503 and an earlier call that is under way', async () => {
  const { client } = await scripted([problem(503), problem(409), json({})]);
  const keys: unknown[] = [];
  server.on('request', ({ headers }) => keys.push(headers['idempotency-key']));

  await client.post('/api/encryption/rotate');
  await client.post('/api/encryption/rotate');

  expect(keys.map((key) => key === keys[0])).toEqual([true, true, true, false]);
});

test('a change whose answer is lost is sent once more with its key, and a publish is not', async () => {
  const { client } = await scripted([hangUp, json({ data: 'kept' }), hangUp]);
  const keys: unknown[] = [];
  server.on('request', ({ headers }) => keys.push(headers['idempotency-key']));

  expect(await client.post('/api/encryption/rotate')).toEqual({ data: 'kept' });
  await expect(client.post('/api/encryption/rotate')).rejects.toMatchObject({ status: 0 });
  await expect(client.publish(Buffer.from('{}'))).rejects.toMatchObject({ status: 0 });

  expect(keys).toEqual([keys[0], keys[0], keys[2], keys[2], undefined]);
});

test('once patience runs out, the error holds the problem document', async () => {
  const { client } = await scripted([problem(429)], 50);

  const error = await client.get('/api/me').catch((thrown: unknown) => thrown);

  expect(error).toBeInstanceOf(HooklineError);
  expect(error).toMatchObject({
    message: 'why',
    problem: { status: 429, title: 'No' },
    isUnreachable: false,
  });
});

test.each<[string, Answer, number]>([
  ['no answer', hangUp, 0],
  ['a web page', (response) => response.end('<html>'), 200],
  ["another server's 404", (response) => response.writeHead(404).end('Not here'), 404],
  ['a redirect', (response) => response.writeHead(301, { location: '/elsewhere' }).end(), 301],
])('%s means that Hookline is unreachable', async (_, answer, status) => {
  const { client, requests } = await scripted([answer]);

  await expect(client.get('/api/me')).rejects.toMatchObject({ status, isUnreachable: true });
  expect(requests).toEqual(['/api/me']);
});

test('an id never leads to another route', async () => {
  const { client, requests } = await scripted([json({})]);

  await client.get('/api/events/{id}', { path: { id: 'a/b?c' } });
  await client.get('/api/events/{id}', { path: { id: '..' } });
  await expect(client.get('/api/events/{id}', { path: { id: '' } })).rejects.toMatchObject({ status: 400 });

  expect(requests).toEqual(['/api/events/a%2Fb%3Fc', '/api/events/%20..']);
});

test('waiting for a job reports its progress, and outlasts an outage', async () => {
  const job = (status: string, done: number) => ({ id: 'job_1', status, done }) as Schemas['Job'];
  const { client } = await scripted([
    json({ data: job('running', 1) }),
    hangUp,
    json({ data: job('done', 2) }),
  ]);
  const told: unknown[] = [];

  const finished = await waitForJob(client, job('counting', 0), {
    onProgress: ({ done }) => told.push(done),
    onOutage: () => told.push('away'),
    onRecovery: () => told.push('back'),
  });

  expect(finished.status).toBe('done');
  expect(told).toEqual([0, 1, 'away', 'back', 2]);
});
