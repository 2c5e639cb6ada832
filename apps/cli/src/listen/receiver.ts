import { fastify, type FastifyInstance } from 'fastify';
import { BODY_LIMIT, verify, WebhookError } from '@hookline/sdk/verify';
import { printLine } from '../terminal/output.js';

/** A server that prints each verified webhook, and refuses the rest. */
export function createReceiver(secret: Promise<string>, output: { json: boolean }): FastifyInstance {
  const receiver = fastify({ bodyLimit: BODY_LIMIT, forceCloseConnections: true });
  // A signature covers the exact bytes, so nothing may parse them first.
  receiver.removeAllContentTypeParsers();
  receiver.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, body, done) => done(null, body));

  receiver.post<{ Body: Buffer | undefined }>('/*', async (request, reply) => {
    const { headers, body = Buffer.alloc(0) } = request;
    const at = new Date().toISOString();
    try {
      const { id, body: payload } = verify({ secret: await secret, headers, body });
      printLine(output, { at, verified: true, id, payload }, `\n${at}  verified  ${id}\n${payload}`);
    } catch (error) {
      if (!(error instanceof WebhookError)) throw error;
      printLine(output, { at, verified: false, error: error.message }, `\n${at}  refused: ${error.message}`);
      return reply.code(error.status).send(error.message);
    }
    return reply.send();
  });
  return receiver;
}
