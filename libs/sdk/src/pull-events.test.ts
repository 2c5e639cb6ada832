import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { afterEach, expect, test } from '@jest/globals';
import { AdminClient, pullEvents } from './index.js';

let server: Server;
afterEach(() => server.close().closeAllConnections());

/** It hangs up on the first calls of each kind, then gives three events, and calls the receipt `b` stale. */
async function unreliableHookline(hangUps: number) {
  const calls = { pull: 0, ack: 0 };
  const acknowledged: string[][] = [];
  const data = ['a', 'b', 'c'].map((id) => ({ event_id: id, event_type: 't', body: '{}', receipt: id }));
  server = createServer((request, response) => {
    const kind = request.url!.endsWith('/ack') ? 'ack' : 'pull';
    if (++calls[kind] <= hangUps) return void response.destroy();
    if (kind === 'pull') {
      if (calls.pull === hangUps + 1) response.end(JSON.stringify({ data }));
      return;
    }
    void json(request).then((body) => {
      acknowledged.push((body as { receipts: string[] }).receipts);
      response.end(JSON.stringify({ data: { acknowledged: 2, stale: ['b'] } }));
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { client: new AdminClient({ url, key: 'key' }), acknowledged };
}

test('the loop outlasts outages, acknowledges in one call, and tells of a stale receipt', async () => {
  const { client, acknowledged } = await unreliableHookline(2);
  const told: string[] = [];
  const stop = new AbortController();

  await pullEvents(client, {
    webhookId: 'wh',
    signal: stop.signal,
    handler: ({ id }) => told.push(id),
    onOutage: () => told.push('away'),
    onRecovery: () => told.push('back'),
    onError: (_error, id) => {
      told.push(`stale ${id}`);
      stop.abort();
    },
  });

  expect(told).toEqual(['away', 'back', 'a', 'b', 'c', 'stale b']);
  expect(acknowledged).toEqual([['a', 'b', 'c']]);
});

test('the loop gives up after its longest outage, and rejects a concurrency of 0', async () => {
  const { client } = await unreliableHookline(Infinity);
  const options = { webhookId: 'wh', handler: () => undefined, onOutage: () => undefined };

  await expect(pullEvents(client, { ...options, longestOutageMs: 50 })).rejects.toMatchObject({
    isUnreachable: true,
  });
  await expect(pullEvents(client, { ...options, concurrency: 0 })).rejects.toThrow('concurrency');
});
