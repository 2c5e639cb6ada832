import type { IncomingMessage, ServerResponse } from 'node:http';
import { oneAtATime, runHandler, type BatchHandler, type EventHandler } from './handlers.js';
import { refuse, verifyRequest } from './node-request.js';
import type { ReceiverOptions } from './receiver-options.js';
import { requireSecrets } from './secrets.js';
import type { Webhook, WebhookEvent } from './webhook.js';

export type { ReceiverOptions, Webhook, WebhookEvent };

type Route = (request: IncomingMessage, response: ServerResponse) => void;

/**
 * A route for Express or `node:http`, which calls `handle` for each event in order. It answers 204 once that has
 * finished, and 500 if it throws, or 422 if it throws in a batch of several.
 */
export function webhookHandler<Event = WebhookEvent>(
  options: ReceiverOptions,
  handle: EventHandler<Event, IncomingMessage>,
): Route {
  return batchHandler(options, oneAtATime(handle));
}

/** As `webhookHandler`, but `handle` gets all the events of a request at once. */
export function batchHandler<Event = WebhookEvent>(
  options: ReceiverOptions,
  handle: BatchHandler<Event, IncomingMessage>,
): Route {
  const { secret } = options;
  requireSecrets(secret);
  return (request, response) => {
    verifyRequest<Event>(request, secret)
      .then((webhooks) => runHandler(handle, webhooks, request, options))
      .then((headers) => response.writeHead(204, headers).end())
      .catch((error: unknown) => refuse(response, error, options));
  };
}
