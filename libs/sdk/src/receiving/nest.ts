import type { IncomingMessage, ServerResponse } from 'node:http';
import { Readable } from 'node:stream';
import {
  createParamDecorator,
  InternalServerErrorException,
  type ExecutionContext,
  type INestApplication,
} from '@nestjs/common';
import { refuse, verifyRequest } from './node-request.js';
import { BODY_LIMIT } from './read-body.js';
import type { ReceiverOptions } from './receiver-options.js';
import { refusalOf } from './refusal.js';
import { requireSecrets } from './secrets.js';
import type { Webhook, WebhookEvent } from './webhook.js';

export type { Webhook, WebhookEvent };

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
  send(text: string): unknown;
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

const verified = new WeakMap<IncomingMessage, Webhook<unknown>>();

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

/** Gives a controller's method the `Webhook` that `verifyWebhooks` accepted. */
export const VerifiedWebhook: () => ParameterDecorator = createParamDecorator(
  (_data: unknown, context: ExecutionContext) => {
    const request = context.switchToHttp().getRequest<IncomingMessage & { raw?: IncomingMessage }>();
    const webhook = verified.get(request.raw ?? request);
    if (webhook) return webhook;
    throw new InternalServerErrorException(
      "The request was not verified. Call verifyWebhooks(app, …) with this route's whole path, before app.listen().",
    );
  },
);

async function admit(request: IncomingMessage, { secret }: ReceiverOptions): Promise<void> {
  verified.set(request, await verifyRequest(request, secret));
}

function verifyOnExpress(express: Express, options: NestReceiverOptions): void {
  express.post(options.path, (request, response, next) => {
    // Without this, the body parser of Express 4 would try to read the request again.
    Object.assign(request, { _body: true });
    admit(request, options).then(next, (error: unknown) => refuse(response, error, options));
  });
}

function verifyOnFastify(fastify: Fastify, options: NestReceiverOptions): void {
  const verifyFirst: PreParsingHook = ({ raw }, reply, _payload, done) => {
    admit(raw, options).then(
      () => done(null, emptyBodyFor(raw)),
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
