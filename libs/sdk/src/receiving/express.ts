import type { IncomingMessage, ServerResponse } from 'node:http';
import { refuse, verifyRequest } from './node-request.js';
import type { ReceiverOptions } from './receiver-options.js';
import { requireSecrets } from './secrets.js';
import type { Webhook, WebhookEvent } from './webhook.js';

export type { ReceiverOptions, Webhook, WebhookEvent };

/** A route for Express or `node:http`. It answers 204 once `handle` has finished, and 500 if that throws. */
export function webhookHandler<Event = WebhookEvent>(
  options: ReceiverOptions,
  handle: (webhook: Webhook<Event>, request: IncomingMessage) => unknown,
): (request: IncomingMessage, response: ServerResponse) => void {
  const secrets = requireSecrets(options.secret);
  return (request, response) => {
    verifyRequest<Event>(request, secrets)
      .then((webhook) => handle(webhook, request))
      .then(() => response.writeHead(204).end())
      .catch((error: unknown) => refuse(response, error, options));
  };
}
