import { randomBytes } from 'node:crypto';
import { expect } from '@jest/globals';
import { type EndpointIn, type Svix, Webhook } from 'svix-2';
import { type Answer, type Receiver, eventually, startReceiver } from '../../../harness/index.js';
import type { ReceivedRequest } from '../../../harness/receiver.js';
import type { Connect } from '../languages.js';

/** Tests by their names. Each gets a client with an admin key. */
export type Uses = Record<string, (svix: Svix, connect: Connect) => Promise<void>>;

export const PAID = { eventType: 'invoice.paid', payload: { total: 5 } };

export const unique = (word: string) => `${word}-${randomBytes(4).toString('hex')}`;

export const idsOf = ({ data }: { data: { id: string }[] }) => data.map(({ id }) => id);

export const anHourAgo = () => new Date(Date.now() - 3_600_000);

/** A new application, whose one endpoint points at a new receiver. */
export async function subscriber(svix: Svix, answer?: Answer, fields: Partial<EndpointIn> = {}) {
  const receiver = await startReceiver(answer);
  const app = unique('customer');
  await svix.application.create({ name: 'A customer', uid: app });
  const { id: endpoint } = await svix.endpoint.create(app, { url: receiver.url, ...fields });
  return { app, endpoint, receiver };
}

/** Waits until a message has come `count` times, and gives the last request. */
export function arrivalOf(receiver: Receiver, { id }: { id: string }, count = 1): Promise<ReceivedRequest> {
  return eventually(() => {
    const requests = receiver.requests.filter(({ headers }) => headers['svix-id'] === id);
    expect(requests).toHaveLength(count);
    return requests.at(-1)!;
  });
}

export function verifiedPayload(secret: string, { body, headers }: ReceivedRequest): unknown {
  new Webhook(secret).verify(body, headers);
  return JSON.parse(body.toString());
}

export async function expectError(call: Promise<unknown>, code: number, body: object = {}): Promise<void> {
  await expect(call).rejects.toMatchObject({ code, body });
}
