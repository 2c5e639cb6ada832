import type { IncomingMessage, ServerResponse } from 'node:http';
import { Readable } from 'node:stream';
import type { INestApplication } from '@nestjs/common';
import { challengeHeaders } from './challenge.js';
import { verifiedRequests } from './nest-parameters.js';
import { refuse, verifyRequest } from './node-request.js';
import { BODY_LIMIT } from './read-body.js';
import type { ReceiverOptions } from './receiver-options.js';
import { refusalOf } from './refusal.js';
import { requireSecrets } from './secrets.js';
import type { Webhook, WebhookEvent } from './webhook.js';

export type { Webhook, WebhookEvent };
export { VerifiedBatch, VerifiedWebhook } from './nest-parameters.js';

export interface NestReceiverOptions extends ReceiverOptions {
  /** The whole path of the POST route, with any global prefix and version. */
  path: string;
}

interface Express {
  post(
    path: string,
    middleware: (request: IncomingMessage, response: ServerResponse, next: () => void) => void,
  ): void;
}

interface FastifyReply {
  code(status: number): FastifyReply;
  headers(headers: Record<string, string>): FastifyReply;
  send(text?: string): unknown;
}

type PreParsingHook = (
  request: { raw: IncomingMessage },
  reply: FastifyReply,
  payload: unknown,
  done: (error: null, payload: Readable) => void,
) => void;

interface Fastify {
  addHook(
    name: 'onRoute',
    hook: (route: {
      url: string;
      method: string | string[];
      bodyLimit?: number;
      preParsing?: PreParsingHook | PreParsingHook[];
    }) => void,
  ): void;
}

/**
 * Verifies a route's requests ahead of Nest's body parser, whose limit is too low for Hookline, and leaves
 * other routes as they are. Call it before `app.init()` or `app.listen()`.
 */
export function verifyWebhooks(app: INestApplication, options: NestReceiverOptions): void {
  requireSecrets(options.secret);
  const adapter = app.getHttpAdapter();
  const rooted = { ...options, path: options.path.replace(/^\/?/, '/') };
  if (adapter.getType() === 'fastify') verifyOnFastify(adapter.getInstance() as Fastify, rooted);
  else verifyOnExpress(adapter.getInstance() as Express, rooted);
}

/** Gives the headers to answer with if the request is the ownership challenge, which no controller gets. */
async function admit(
  request: IncomingMessage,
  options: ReceiverOptions,
): Promise<Record<string, string> | undefined> {
  const webhooks = await verifyRequest(request, options.secret);
  verifiedRequests.set(request, { webhooks, options });
  return challengeHeaders(webhooks);
}

function verifyOnExpress(express: Express, options: NestReceiverOptions): void {
  express.post(options.path, (request, response, next) => {
    // Without this, the body parser of Express 4 would try to read the request again.
    Object.assign(request, { _body: true });
    admit(request, options).then(
      (echo) => (echo ? response.writeHead(204, echo).end() : next()),
      (error: unknown) => refuse(response, error, options),
    );
  });
}

function verifyOnFastify(fastify: Fastify, options: NestReceiverOptions): void {
  const verifyFirst: PreParsingHook = ({ raw }, reply, _payload, done) => {
    admit(raw, options).then(
      (echo) => (echo ? reply.code(204).headers(echo).send() : done(null, emptyBodyFor(raw))),
      (error: unknown) => {
        const { status, headers, text } = refusalOf(error, options);
        reply.code(status).headers(headers).send(text);
      },
    );
  };
  fastify.addHook('onRoute', (route) => {
    if (route.url !== options.path || ![route.method].flat().includes('POST')) return;
    route.bodyLimit = BODY_LIMIT;
    route.preParsing = [verifyFirst, route.preParsing ?? []].flat();
  });
}

/** Fastify insists on parsing something, and would answer 400 to an event with a `__proto__` key. */
function emptyBodyFor({ headers }: IncomingMessage): Readable {
  const receivedEncodedLength = Number(headers['content-length'] ?? 0);
  return Object.assign(Readable.from([Buffer.from('{}')]), { receivedEncodedLength });
}
