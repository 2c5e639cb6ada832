// All that a queue's or a bucket's folder has to implement.
import type { EntityManager } from 'typeorm';
import type { Cluster } from '#bus';
import type { FailedSend, Failure, FailureCode, SendResult, Settings } from '#core';
import type { Sender } from '#sender';

/** One event, as a service is given it. */
export interface ServiceMessage {
  id: string;
  type: string;
  /** The event's `created_at`. */
  createdAt: string;
  /** Its ordering key, which can be any bytes. */
  key: Buffer | null;
  body: Buffer;
  /** The event's id, type and signature, by the names that they travel under. */
  attributes: Record<string, string>;
}

/** One endpoint's way to its service. It is kept until the destination changes, or has gone unused for a while. */
export interface ServiceClient {
  /**
   * Gives a result for each message, in order, and `delivered` only for one that the service has confirmed. Calls
   * overlap. Once `signal` aborts, the results are ignored and nothing more may be sent for this call. Whatever the
   * service or the network does is a result, and anything thrown is Hookline's own fault.
   */
  publish(messages: ServiceMessage[], signal: AbortSignal): Promise<SendResult[]>;
  /** No call is under way, and none follows. */
  close(): Promise<void>;
}

export interface ClientContext {
  tenant: string;
  webhookId: string;
  timeoutMs: number;
  /** Every connection must be made through it, since it holds the address guard. */
  sender: Sender;
  /** Hookline's own Kafka cluster. */
  cluster: Cluster;
  settings: Settings;
  db: EntityManager;
}

/** It does no I/O. The client connects when it first publishes, and again whenever it needs to. */
export type Connect<Fields> = (fields: Fields, context: ClientContext) => ServiceClient;

/** Hookline's own fault, but one that the operator can mend. Its message is logged, and says what to check. */
export class SetupFault extends Error {}

export type ServiceCode = Extract<FailureCode, `service.${string}`>;

/** Only a fault in the message itself is final. Any other may be mended, and the breaker holds the backlog meanwhile. */
const KINDS: Partial<Record<FailureCode, FailedSend['kind']>> = {
  'service.throttled': 'throttled',
  'service.too_large': 'refused',
  'service.refused': 'refused',
};

export function failed({ code, message, details }: Failure): FailedSend {
  return { kind: KINDS[code] ?? 'retry', failure: { code, message, details }, waitMs: 0 };
}
