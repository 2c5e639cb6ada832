import type { AttemptReport, BodyShape, Message } from '#core';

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
   * Settles within the endpoint's timeout. Whatever the receiver or the network does is a result, and only a fault
   * of Hookline's own is thrown.
   */
  send(delivery: OutgoingDelivery): Promise<AttemptReport>;
}
