import { Acknowledger } from './acknowledger.js';
import type { AdminClient } from './admin-client.js';
import type { Schemas } from './operations.js';
import { outlast, type OutageOptions } from './outlast.js';
import { pause } from './pause.js';
import { webhookOf, type Webhook, type WebhookEvent } from './receiving/webhook.js';

const MOST_PER_POLL = 1000;
const WAIT_SECONDS = 20;
const POLL_TIMEOUT_MS = (WAIT_SECONDS + 30) * 1000;

type Pulled = Schemas['PulledDelivery'];

export interface PulledEvent<Event = WebhookEvent> extends Webhook<Event> {
  /** The event's type, even if a format or a script leaves it out of the body. */
  type: string;
}

export interface PullOptions<Event = WebhookEvent> extends OutageOptions {
  webhookId: string;
  /** Its event is acknowledged once it returns. If it throws, that event comes again after the webhook's timeout. */
  handler: (pulled: PulledEvent<Event>) => unknown;
  /** How many handlers run at once. No more events than that are fetched, so none waits here. 10 unless set. */
  concurrency?: number;
  /** Told of a handler that threw, and of an acknowledgement that came too late. `console.error` unless set. */
  onError?: (error: unknown, eventId: string) => void;
}

/**
 * Handles a pull webhook's events until the signal is aborted, and outlasts Hookline's outages. A refusal, such as that
 * of a revoked key, rejects. Either way, the handlers that are running finish first.
 */
export async function pullEvents<Event = WebhookEvent>(
  client: AdminClient,
  { webhookId, handler, concurrency = 10, onError = logError, ...outages }: PullOptions<Event>,
): Promise<void> {
  if (!Number.isInteger(concurrency) || concurrency < 1) {
    throw new RangeError('concurrency must be a whole number, and at least 1');
  }
  const stop = new AbortController();
  const { signal } = stop;
  const onAbort = (): void => stop.abort();
  const failures: unknown[] = [];
  const fail = (error: unknown): void => {
    failures.push(error);
    stop.abort();
  };
  const acknowledger = new Acknowledger(client, webhookId, { ...outages, onError, onFailure: fail });
  const running = new Set<Promise<void>>();
  let onRoom = (): void => undefined;

  const handle = async ({ event_id: id, event_type: type, body, receipt }: Pulled): Promise<void> => {
    try {
      await handler({ ...webhookOf<Event>(id, JSON.parse(body), body), type });
      acknowledger.add(receipt, id);
    } catch (error) {
      onError(error, id);
    }
  };
  const start = (delivery: Pulled): void => {
    const handling = handle(delivery)
      .catch(fail)
      .finally(() => {
        running.delete(handling);
        onRoom();
      });
    running.add(handling);
  };
  const poll = (): Promise<{ data: Pulled[] }> =>
    client.post('/api/webhooks/{id}/pull', {
      path: { id: webhookId },
      body: { limit: Math.min(concurrency - running.size, MOST_PER_POLL), wait: WAIT_SECONDS },
      signal,
      timeoutMs: POLL_TIMEOUT_MS,
    });

  if (outages.signal?.aborted) return;
  outages.signal?.addEventListener('abort', onAbort);
  try {
    for (;;) {
      const { data } = await outlast(poll, { onOutage: logOutage, ...outages, signal });
      for (const delivery of data) start(delivery);
      if (running.size >= concurrency) await new Promise<void>((resolve) => (onRoom = resolve));
      // Handlers that end together leave room for one larger poll.
      await pause(0, signal);
      await acknowledger.caughtUp(signal);
    }
  } catch (error) {
    if (!signal.aborted) fail(error);
  }
  outages.signal?.removeEventListener('abort', onAbort);
  await Promise.all(running);
  await acknowledger.close();
  if (failures.length > 0) throw failures[0];
}

function logError(error: unknown, eventId: string): void {
  console.error(`The event ${eventId} is not acknowledged:`, error);
}

function logOutage({ message }: Error): void {
  console.error(`${message} Trying again…`);
}
