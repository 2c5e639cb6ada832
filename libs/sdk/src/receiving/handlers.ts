import { challengeHeaders } from './challenge.js';
import type { ReceiverOptions } from './receiver-options.js';
import { WebhookError } from './webhook-error.js';
import type { Webhook } from './webhook.js';

export type EventHandler<Event, Request> = (webhook: Webhook<Event>, request: Request) => unknown;
export type BatchHandler<Event, Request> = (webhooks: Webhook<Event>[], request: Request) => unknown;

/** It stops at the first failure, since later events may depend on that one. */
export function oneAtATime<Event, Request>(
  handle: EventHandler<Event, Request>,
): BatchHandler<Event, Request> {
  return async (webhooks, request) => {
    for (const webhook of webhooks) await handle(webhook, request);
  };
}

/** Handles a verified request, and gives the headers of its 204. The ownership challenge needs no handler. */
export async function runHandler<Event, Request>(
  handle: BatchHandler<Event, Request>,
  webhooks: Webhook<Event>[],
  request: Request,
  options: ReceiverOptions,
): Promise<Record<string, string>> {
  const echo = challengeHeaders(webhooks);
  if (echo) return echo;
  // The handler may empty its list.
  const { length } = webhooks;
  try {
    await handle(webhooks, request);
    return {};
  } catch (error) {
    throw length > 1 ? batchFailure(error, options) : error;
  }
}

/** Reports a handler's error, and gives the one that has Hookline halve the batch until its cause is alone. */
export function batchFailure(error: unknown, { onError = console.error }: ReceiverOptions): WebhookError {
  onError(error);
  return new WebhookError('batch_failed', 'The receiver failed on an event of the batch.');
}
