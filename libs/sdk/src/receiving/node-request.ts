import type { IncomingMessage, ServerResponse } from 'node:http';
import { readBody } from './read-body.js';
import type { ReceiverOptions } from './receiver-options.js';
import { refusalOf } from './refusal.js';
import { verifyAll, WebhookError, type Secrets, type Webhook } from './verify.js';

export async function verifyRequest<Event>(
  request: IncomingMessage,
  secret: Secrets,
): Promise<Webhook<Event>[]> {
  return verifyAll({ secret, headers: request.headers, body: await rawBodyOf(request) });
}

export function refuse(response: ServerResponse, error: unknown, options: ReceiverOptions): void {
  const { status, headers, text } = refusalOf(error, options);
  // Something else, such as a timeout, may have answered meanwhile.
  if (!response.headersSent) response.writeHead(status, headers).end(text);
}

async function rawBodyOf(request: IncomingMessage & { body?: unknown; rawBody?: unknown }): Promise<Buffer> {
  if (!request.readableDidRead) return readBody(request);
  const kept = [request.rawBody, request.body].find((body) => Buffer.isBuffer(body));
  if (kept) return kept;
  throw new WebhookError(
    'body_already_parsed',
    'The body has already been parsed, and a signature covers the raw bytes. ' +
      'Set the webhook route up before any body parser, such as express.json().',
  );
}
