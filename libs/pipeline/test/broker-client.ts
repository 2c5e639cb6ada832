import { destinationFields, type SendResult } from '#core';
import type { SenderOptions } from '#sender';
import { afterTest, newSender } from '../../sender/test/fixtures.js';
import type { ClientContext, Connect, ServiceMessage } from '../src/destinations/services/service-client.js';

export const OWN_CLUSTER = { id: 'own-cluster', brokers: [] as string[] };

export interface ClientOptions {
  timeoutMs?: number;
  identity?: () => Promise<typeof OWN_CLUSTER>;
  sender?: Partial<SenderOptions>;
}

export function message(key: string | null = null, body = '{}'): ServiceMessage {
  const id = `evt_${crypto.randomUUID()}`;
  return {
    id,
    type: 'order.completed',
    createdAt: '2026-01-02T03:04:05.000Z',
    key: key === null ? null : Buffer.from(key),
    body: Buffer.from(body),
    attributes: { 'webhook-id': id },
  };
}

/** `delivered`, or the kind and the code. */
export function outcomeOf({ kind, failure }: SendResult): string {
  return failure ? `${kind} ${failure.code}` : kind;
}

/** A broker's client on a real sender, which may reach only 127.0.0.1. Give the sender's `cleanUp` to `afterEach`. */
export function clientOf<Fields>(connect: Connect<Fields>, fields: object, options: ClientOptions = {}) {
  const { timeoutMs = 60_000, identity = () => Promise.resolve(OWN_CLUSTER) } = options;
  const { sender } = newSender(options.sender);
  const context = { tenant: 'acme', timeoutMs, sender, cluster: { identity } } as ClientContext;
  const client = connect(destinationFields.parse(fields) as Fields, context);
  afterTest(() => client.close());
  const publish = (messages = [message()], signal = new AbortController().signal) =>
    client.publish(messages, signal);
  return {
    client,
    publish,
    outcomes: async (messages?: ServiceMessage[]) => (await publish(messages)).map(outcomeOf),
    failure: async () => (await publish())[0]!.failure,
  };
}
