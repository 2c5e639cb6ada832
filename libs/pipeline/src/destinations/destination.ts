import type { AttemptReport, BodyShape, Header, Message } from '#core';

/** One delivery, as it is stored. */
export interface OutgoingDelivery {
  message: Message & { trace?: string | null };
  shape: BodyShape;
}

/**
 * Where one endpoint's deliveries go. One is made for each version of an endpoint, so it can keep keys, tokens and
 * clients. Each delivery gets its own report, also from a destination that sends several in one request.
 */
export interface Destination {
  /**
   * Settles within the endpoint's timeout, or as `signal` aborts. Whatever the receiver or the network does is a
   * result, and only a fault of Hookline's own is thrown.
   */
  send(delivery: OutgoingDelivery, signal?: AbortSignal): Promise<AttemptReport>;
  /** The headers of a request made at `time`, with secret values masked, for the API to show. It sends nothing. */
  headersAt(delivery: OutgoingDelivery, time: number): Header[];
}
