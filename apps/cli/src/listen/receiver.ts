import { fastify, type FastifyInstance } from 'fastify';
import { verifySignatures } from '#core';
import { printLine } from '../terminal/output.js';

// An event is at most 1 MiB, and its envelope adds a little.
const BODY_LIMIT = 2 * 1024 * 1024;

/** A server that prints each verified webhook, and answers 401 to the rest. */
export function createReceiver(secret: Promise<string>, output: { json: boolean }): FastifyInstance {
  const receiver = fastify({ bodyLimit: BODY_LIMIT, forceCloseConnections: true });
  // A signature covers the exact bytes, so nothing may parse them first.
  receiver.removeAllContentTypeParsers();
  receiver.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, body, done) => done(null, body));

  receiver.post<{ Body: Buffer | undefined }>('/*', async (request, reply) => {
    const { headers, body = Buffer.alloc(0) } = request;
    const problem = verifySignatures({ secret: await secret, headers, body });
    const at = new Date().toISOString();
    if (problem !== undefined) {
      printLine(output, { at, verified: false, error: problem }, `\n${at}  refused: ${problem}`);
      return reply.code(401).send(problem);
    }
    const [id, payload] = [String(headers['webhook-id']), body.toString()];
    printLine(output, { at, verified: true, id, payload }, `\n${at}  verified  ${id}\n${payload}`);
    return reply.code(200).send();
  });
  return receiver;
}
