import { FastifyAdapter } from '@nestjs/platform-fastify';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { MAX_BATCH, MAX_EVENT_BYTES, MINUTE } from '#core';
import { Problem, sendProblem } from './problem.js';

/** `OpenCall` does not delay a consumer's next call after a large body, so these bodies are kept small. */
const MOST_BYTES_OF_RECEIPTS = 64 * 1024;

/** A request's `ip`, `protocol` and `host` follow the `X-Forwarded-*` headers of `trustedProxies`, and no others. */
export function createHttpAdapter(trustedProxies: string[] = []): FastifyAdapter {
  const adapter = new FastifyAdapter({
    trustProxy: trustedProxies.length > 0 && trustedProxies,
    bodyLimit: MAX_EVENT_BYTES,
    requestTimeout: MINUTE,
    // An event's id may be 255 characters, each percent-encoded.
    routerOptions: { maxParamLength: 1024 },
    frameworkErrors: (_error: Error, _request: unknown, reply: FastifyReply) =>
      sendProblem(
        reply,
        new Problem(400, 'the path is wrongly percent-encoded, or a part of it is too long'),
      ),
  });
  // Bodies stay bytes whatever their stated type: an event's data must not be re-encoded, and `curl -d` must work.
  const fastify = adapter.getInstance();
  fastify.removeAllContentTypeParsers();
  fastify.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, body, done) => done(null, body));
  fastify.addHook('onRoute', (route) => {
    if (['/api/events', '/api/catalogue/import'].includes(route.url)) route.bodyLimit = MAX_BATCH.bytes;
    if (/\/(pull|ack)$/.test(route.url)) route.bodyLimit = MOST_BYTES_OF_RECEIPTS;
    if (route.url.includes('/:')) route.preValidation = [route.preValidation ?? [], readDotIds].flat();
  });
  return adapter;
}

/**
 * Clients resolve `.` and `..` in a path, even when they are percent-encoded. So these two ids are sent after a space,
 * which no id can start with.
 */
function readDotIds(request: FastifyRequest, _reply: FastifyReply, done: () => void): void {
  const ids = request.params as Record<string, string>;
  for (const [name, id] of Object.entries(ids)) ids[name] = id.replace(/^ (?=\.\.?$)/, '');
  done();
}
