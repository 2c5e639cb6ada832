import { fastify, type FastifyInstance } from 'fastify';
import { BODY_LIMIT } from '@hookline/sdk/verify';

/** A signature covers the exact bytes, so this server parses no body. */
export function createRawServer(): FastifyInstance {
  const server = fastify({ bodyLimit: BODY_LIMIT, forceCloseConnections: true });
  server.removeAllContentTypeParsers();
  server.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, body, done) => done(null, body));
  return server;
}
