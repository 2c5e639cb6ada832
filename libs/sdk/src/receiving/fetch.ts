import { oneAtATime, runHandler, type BatchHandler, type EventHandler } from './handlers.js';
import { readBody } from './read-body.js';
import type { ReceiverOptions } from './receiver-options.js';
import { refusalOf } from './refusal.js';
import { verifyAll, WebhookError, type Webhook, type WebhookEvent } from './verify.js';

export type { ReceiverOptions, Webhook, WebhookEvent };

type Route = (request: Request) => Promise<Response>;

/**
 * Calls `handle` for each event in order. It answers 204 once that has finished, and 500 if it throws, or 422 if
 * it throws in a batch of several. A missing secret fails each request and not this call, since frameworks load
 * routes while they build, without their secrets.
 */
export function webhookHandler<Event = WebhookEvent>(
  options: ReceiverOptions,
  handle: EventHandler<Event, Request>,
): Route {
  return batchHandler(options, oneAtATime(handle));
}

/** As `webhookHandler`, but `handle` gets all the events of a request at once. */
export function batchHandler<Event = WebhookEvent>(
  options: ReceiverOptions,
  handle: BatchHandler<Event, Request>,
): Route {
  return async (request) => {
    try {
      const body = await rawBodyOf(request);
      const webhooks = verifyAll<Event>({ secret: options.secret, headers: request.headers, body });
      const headers = await runHandler(handle, webhooks, request, options);
      return new Response(null, { status: 204, headers });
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
