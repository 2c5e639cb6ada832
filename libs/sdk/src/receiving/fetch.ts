import { readBody } from './read-body.js';
import type { ReceiverOptions } from './receiver-options.js';
import { refusalOf } from './refusal.js';
import { verify, WebhookError, type Webhook, type WebhookEvent } from './verify.js';

export type { ReceiverOptions, Webhook, WebhookEvent };

/**
 * Answers 204 once `handle` has finished, and 500 if that throws. A missing secret fails each request and
 * not this call, since frameworks load routes while they build, without their secrets.
 */
export function webhookHandler<Event = WebhookEvent>(
  options: ReceiverOptions,
  handle: (webhook: Webhook<Event>, request: Request) => unknown,
): (request: Request) => Promise<Response> {
  return async (request) => {
    try {
      const body = await rawBodyOf(request);
      await handle(verify({ secret: options.secret, headers: request.headers, body }), request);
      return new Response(null, { status: 204 });
    } catch (error) {
      const { text, ...init } = refusalOf(error, options);
      return new Response(text, init);
    }
  };
}

function rawBodyOf(request: Request): Promise<Buffer> {
  if (!request.bodyUsed) return readBody(request.body ?? []);
  throw new WebhookError(
    'body_already_parsed',
    'The body has already been parsed, and a signature covers the raw bytes. ' +
      'Have whatever reads it first use request.clone().',
  );
}
