import { createHmac } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { Webhook } from 'standardwebhooks';
import { expectedBody, type ChaosEvent } from '../load/workload.js';

/** Checks a request as a receiver would, with none of Hookline's code. */
export function flawIn(
  { headers, body }: { headers: IncomingHttpHeaders; body: Buffer },
  event: ChaosEvent,
  secret: string,
): string | undefined {
  if (!body.equals(expectedBody(event))) return `the body is ${body.toString()}`;
  if (headers['x-webhook-id'] !== event.id) return 'X-Webhook-Id is wrong';
  const hmac = createHmac('sha256', secret)
    .update(`${String(headers['x-webhook-timestamp'])}.`)
    .update(body);
  if (headers['x-webhook-signature'] !== `sha256=${hmac.digest('hex')}`) {
    return 'X-Webhook-Signature is wrong';
  }
  try {
    new Webhook(secret).verify(body, headers as Record<string, string>);
    return undefined;
  } catch (error) {
    return `webhook-signature is wrong (${String(error)})`;
  }
}
