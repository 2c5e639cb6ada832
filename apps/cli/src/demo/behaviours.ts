import { around, oneOf, sometimes } from './chance.js';

export interface Answer {
  status: number;
  afterMs: number;
  /** Text is sent as HTML, as a proxy's error page is, and anything else as JSON. */
  body?: string | object;
  headers?: Record<string, string>;
}

export interface ReceivedEvent {
  id: string;
  type: string;
  data: { currency?: string; reason?: string } | null;
}

/** How a receiver answers an event that it has verified. */
export type Behaviour = (event: ReceivedEvent) => Answer;

export const healthy: Behaviour = ({ id }) => ({
  status: 200,
  afterMs: around(40),
  body: { received: true, event: id },
});

export const terse: Behaviour = () => ({ status: 204, afterMs: around(15) });

export const slow: Behaviour = ({ id }) => ({
  status: 202,
  afterMs: around(2200),
  body: { status: 'queued', reference: id },
});

export const flaky: Behaviour = (event) => {
  if (sometimes(0.7)) return healthy(event);
  // This holds the whole endpoint back, so much more of it would make a backlog that never ends.
  if (sometimes(0.1)) {
    return {
      status: 429,
      afterMs: around(10),
      body: { error: 'Too many requests' },
      headers: { 'retry-after': '3' },
    };
  }
  return oneOf<Answer>([
    { status: 500, afterMs: around(400), body: { error: 'Timed out waiting for a database connection' } },
    {
      status: 503,
      afterMs: around(10),
      body: '<html><head><title>503 Service Unavailable</title></head><body><h1>No healthy upstream</h1></body></html>',
    },
  ]);
};

/** Fails the same events each time, so they end as dead letters of several causes. */
export const picky: Behaviour = (event) => {
  const failure = (status: number, error: string): Answer => ({
    status,
    afterMs: around(60),
    body: { error },
  });
  if (event.type === 'dispute.opened') return failure(400, 'Unknown event type: dispute.opened');
  if (event.data?.reason === 'duplicate') return failure(404, 'No order matches this refund');
  if (event.type === 'payment.failed') {
    return failure(500, "Cannot read properties of null (reading 'total')");
  }
  if (event.type === 'refund.created' && event.data?.currency === 'GBP') {
    return failure(422, 'Currency GBP is not enabled for this store');
  }
  return healthy(event);
};
