import { once } from 'node:events';
import { WebhookError, challengeHeaders, verifyAll } from '@hookline/sdk/verify';
import type { FastifyInstance } from 'fastify';
import { newSecret } from '#core';
import type { Context } from '../client/connection.js';
import { announce, note, printLine, untilStopped } from '../terminal/output.js';
import type { ListenOptions } from './options.js';
import { createRawServer } from './raw-server.js';

const HOST = '127.0.0.1';
/** Ctrl-C must not hang on a Hookline that has stopped answering. */
const API_TIMEOUT_MS = 10_000;

/** Verifies and prints the requests of a webhook that exists already, until stopped. */
export async function receiveWithSecret(
  output: { json: boolean },
  secret: string,
  { port = 0 }: ListenOptions,
): Promise<void> {
  const stopped = once(untilStopped(), 'abort');
  const receiver = createReceiver(secret, output);
  announce(output, `Listening on ${await receiver.listen({ host: HOST, port })}. Ctrl-C stops.`);
  await stopped;
  await receiver.close();
}

/** Registers a webhook on a loopback port, and verifies and prints its requests until stopped. */
export async function receiveAsNewWebhook(
  context: Context,
  { port = 0, tenant, events }: ListenOptions,
): Promise<void> {
  const { api } = context;
  const stopped = once(untilStopped(), 'abort');
  // The secret is made here, since the ownership challenge and the first event can arrive before the API has answered.
  const secret = newSecret();
  const receiver = createReceiver(secret, context);
  const url = await receiver.listen({ host: HOST, port });
  try {
    const { data } = await api.post('/api/webhooks', {
      body: { url, events, tenant, secret },
      timeoutMs: API_TIMEOUT_MS,
    });
    const { id } = data;
    announce(context, `Listening on ${url} as endpoint ${id}, for ${events.join(', ')}.`);
    announce(context, 'Ctrl-C deletes the endpoint and stops.');
    await stopped;
    await api
      .delete('/api/webhooks/{id}', { path: { id }, timeoutMs: API_TIMEOUT_MS })
      .catch((error: unknown) => {
        note(`The endpoint was not deleted. Do that later with \`hookline webhooks delete ${id}\`.`);
        throw error;
      });
  } finally {
    await receiver.close();
  }
}

/** A server that prints each verified webhook, and refuses the rest. */
function createReceiver(secret: string, output: { json: boolean }): FastifyInstance {
  const receiver = createRawServer();
  receiver.post<{ Body: Buffer | undefined }>('/*', async (request, reply) => {
    const { headers, body = Buffer.alloc(0) } = request;
    const at = new Date().toISOString();
    try {
      const webhooks = verifyAll({ secret, headers, body });
      const echo = challengeHeaders(webhooks);
      if (echo) return await reply.headers(echo).send();
      for (const { id, test = false, body: payload } of webhooks) {
        const text = `\n${at}  verified  ${id}${test ? ' (test)' : ''}\n${payload}`;
        printLine(output, { at, verified: true, id, test, payload }, text);
      }
    } catch (error) {
      if (!(error instanceof WebhookError)) throw error;
      printLine(output, { at, verified: false, error: error.message }, `\n${at}  refused: ${error.message}`);
      return reply.code(error.status).send(error.message);
    }
    return reply.send();
  });
  return receiver;
}
