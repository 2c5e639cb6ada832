import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { connect, createServer, type AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { WebhookError, verify, type VerifyOptions } from '@hookline/sdk/verify';
import { createRawServer } from '../listen/raw-server.js';
import type { Answer, Behaviour, ReceivedEvent } from './behaviours.js';
import { newId } from './chance.js';
import type { DemoEndpoint } from './customers.js';

const HOST = '127.0.0.1';

export interface Receivers {
  urlOf: (endpoint: DemoEndpoint) => string;
  secretOf: (endpoint: DemoEndpoint) => string;
  close: () => Promise<void>;
}

/** Plays the customers' servers. Their secrets come from `seed`, so that they are the same at the next run. */
export async function startReceivers(endpoints: DemoEndpoint[], seed: string): Promise<Receivers> {
  const secretOf = ({ path }: DemoEndpoint): string =>
    `whsec_${createHmac('sha256', seed).update(`demo receiver ${path}`).digest('base64')}`;

  const server = createRawServer();
  for (const endpoint of endpoints) {
    const { path, behaviour } = endpoint;
    if (behaviour === 'down') continue;
    const secret = secretOf(endpoint);
    server.post<{ Body: Buffer | undefined }>(path, async ({ headers, body = Buffer.alloc(0) }, reply) => {
      const answer = answerTo({ secret, headers, body }, behaviour);
      await sleep(answer.afterMs, undefined, { ref: false });
      if (typeof answer.body === 'string') reply.type('text/html');
      return reply
        .code(answer.status)
        .headers({ 'x-request-id': newId('req'), 'cache-control': 'no-store', ...answer.headers })
        .send(answer.body);
    });
  }
  const origin = await server.listen({ host: HOST, port: 0 });
  const closed = await holdClosedPort(HOST);

  return {
    urlOf: ({ path, behaviour }) => (behaviour === 'down' ? `http://${HOST}:${closed.port}` : origin) + path,
    secretOf,
    close: async () => {
      closed.release();
      await server.close();
    },
  };
}

function answerTo(request: VerifyOptions, behaviour: Behaviour): Answer {
  try {
    return behaviour(verify<ReceivedEvent>(request).event);
  } catch (error) {
    if (!(error instanceof WebhookError)) throw error;
    return { status: error.status, afterMs: 0, body: { error: error.message } };
  }
}

/**
 * A port that refuses connections. It is the near end of a connection to ourselves, since one that was merely
 * free could be taken by another program, which would then get the requests.
 */
async function holdClosedPort(host: string): Promise<{ port: number; release: () => void }> {
  const server = createServer((socket) => socket.resume()).listen(0, host);
  await once(server, 'listening');
  const socket = connect({ host, port: (server.address() as AddressInfo).port, localAddress: host });
  await once(socket, 'connect');
  return {
    port: (socket.address() as AddressInfo).port,
    release: () => {
      socket.end();
      server.close();
    },
  };
}
