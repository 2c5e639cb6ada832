import type { AttemptReport, BodyShape, Header, Message } from '#core';
import type { Made, MadeBody } from '../bodies/bodies.js';

/** One delivery, as it is stored. */
export interface OutgoingDelivery {
  message: Message & { trace?: string | null; key?: Buffer | null };
  shape: BodyShape;
  /** Set if `Destinations.prepare` has run its scripts already. */
  prepared?: Prepared;
}

export type Prepared = Made | { kind: 'own fault'; error: unknown };

/** One delivery, with the bytes to send. Its `message` is still the stored event. */
export type FinishedDelivery = Pick<OutgoingDelivery, 'message' | 'shape'> &
  Pick<MadeBody, 'body' | 'headers'>;

/** The deliveries of one request. There are several only within the endpoint's `BatchLimits`. */
export type Batch<Delivery> = [Delivery, ...Delivery[]];

/**
 * Where one endpoint's deliveries go. One is made for each version of an endpoint, which even a change in its health
 * replaces, so tokens and connections are kept outside it.
 */
export interface Destination {
  /**
   * Gives a report for each delivery, in order. Settles within the endpoint's timeout, or as `signal` aborts. Whatever
   * the receiver or the network does is a result, and only a fault of Hookline's own is thrown.
   */
  send(batch: Batch<FinishedDelivery>, signal?: AbortSignal): Promise<AttemptReport[]>;
  /** The headers of a request made at `time`, with secret values masked, for the API to show. It sends nothing. */
  headersAt(delivery: FinishedDelivery, time: number): Header[];
}
