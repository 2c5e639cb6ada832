import type { FastifyInstance } from 'fastify';
import { verify, WebhookError } from '@hookline/sdk/verify';
import { printLine } from '../terminal/output.js';
import { createRawServer } from './raw-server.js';

/** A server that prints each verified webhook, and refuses the rest. */
export function createReceiver(secret: Promise<string>, output: { json: boolean }): FastifyInstance {
  const receiver = createRawServer();
  receiver.post<{ Body: Buffer | undefined }>('/*', async (request, reply) => {
    const { headers, body = Buffer.alloc(0) } = request;
    const at = new Date().toISOString();
    try {
      const { id, test = false, body: payload } = verify({ secret: await secret, headers, body });
      const text = `\n${at}  verified  ${id}${test ? ' (test)' : ''}\n${payload}`;
      printLine(output, { at, verified: true, id, test, payload }, text);
    } catch (error) {
      if (!(error instanceof WebhookError)) throw error;
      printLine(output, { at, verified: false, error: error.message }, `\n${at}  refused: ${error.message}`);
      return reply.code(error.status).send(error.message);
    }
    return reply.send();
  });
  return receiver;
}
