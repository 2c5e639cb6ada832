// Checks what arrives as a receiver would, with none of Hookline's code.
import { createHmac } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { Webhook } from 'standardwebhooks';
import { expectedBody, type EndpointPlan } from '../load/workload.js';
import type { Delivery, Entry, Ledger } from './ledger.js';

interface Message {
  headers: IncomingHttpHeaders;
  body: Buffer;
}

interface Owed {
  entry: Entry;
  delivery: Delivery;
}

/** Finds the delivery that a body is, and notes a flaw unless it is exactly one that the endpoint is owed. */
export function owedOf(ledger: Ledger, { name }: EndpointPlan, id: string, body: Buffer): Owed | undefined {
  const entry = ledger.find(id);
  const delivery = entry?.deliveries.find(({ endpoint }) => endpoint.name === name);
  if (!entry || !delivery) {
    ledger.flaws.push(`${id} at ${name}: it was not published for that endpoint`);
    return undefined;
  }
  if (!body.equals(expectedBody(entry))) {
    ledger.flaws.push(`${id} at ${name}: the body is ${body.toString()}`);
  }
  return { entry, delivery };
}

export function flawInRequest({ headers, body }: Message, secret: string): string | undefined {
  if (headers['x-webhook-id'] !== headers['webhook-id']) return 'X-Webhook-Id is wrong';
  const hmac = createHmac('sha256', secret)
    .update(`${String(headers['x-webhook-timestamp'])}.`)
    .update(body);
  if (headers['x-webhook-signature'] !== `sha256=${hmac.digest('hex')}`) {
    return 'X-Webhook-Signature is wrong';
  }
  return flawInSignature({ headers, body }, secret);
}

export function flawInSignature({ headers, body }: Message, secret: string): string | undefined {
  try {
    new Webhook(secret).verify(body, headers as Record<string, string>);
    return undefined;
  } catch (error) {
    return `webhook-signature is wrong (${String(error)})`;
  }
}

/** The events of a batch, each with its own bytes. No event's data holds the start of another. */
export function eventsInBatch(body: Buffer): { id: string; body: Buffer }[] {
  return body
    .toString()
    .replace(/^\[|]$/g, '')
    .split(/,(?=\{"id":)/)
    .map((text) => ({ id: (JSON.parse(text) as { id: string }).id, body: Buffer.from(text) }));
}
