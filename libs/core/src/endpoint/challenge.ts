// The request by which a URL shows that it wants a webhook's events. The headers are those of Standard Webhooks.
import { createHmac, randomBytes } from 'node:crypto';
import type { Header } from '../delivery/exchange.js';
import type { Message } from '../delivery/signing.js';
import { buildBody, dataOf } from '../event/body.js';
import { signingKeysOf } from './secret.js';

export const CHALLENGE_HEADER = 'webhook-challenge';
/** It has a name of its own, so a server that reflects a request's headers or body does not pass. */
const RESPONSE_HEADER = 'webhook-challenge-response';

/** A challenge is a test send, so a receiver that does not know it skips it. No publisher may use such an id. */
const ID_PREFIX = 'hookline_test_challenge_';

export function newChallenge(webhookId: string): Message {
  const id = ID_PREFIX + randomBytes(16).toString('hex');
  const data = { webhook_id: webhookId, challenge: randomBytes(32).toString('base64url') };
  const body = buildBody({
    id,
    type: 'hookline.endpoint.challenge',
    apiVersion: undefined,
    createdAt: new Date().toISOString(),
    test: true,
    data: Buffer.from(JSON.stringify(data)),
  });
  return { id, body };
}

/** Undefined for any other message. */
export function challengeIn({ id, body }: Message): string | undefined {
  if (!id.startsWith(ID_PREFIX)) return undefined;
  return (JSON.parse(dataOf(body).toString()) as { challenge: string }).challenge;
}

/** Whether a response's headers echo the challenge: as it is, or as a Standard Webhooks library does with a secret. */
export function echoesChallenge(headers: Header[], message: Message, secrets: string[]): boolean {
  const challenge = challengeIn(message);
  if (challenge === undefined) return false;
  const accepted = [challenge, ...secrets.flatMap((secret) => keyedEcho(challenge, secret) ?? [])];
  return headers.some(([name, value]) => name === RESPONSE_HEADER && accepted.includes(value ?? ''));
}

function keyedEcho(challenge: string, secret: string): string | undefined {
  const keys = signingKeysOf(secret);
  if (keys.scheme !== 'hmac') return undefined;
  const key = createHmac('sha256', keys.standard).update('wev-v1').digest();
  return `v1,${createHmac('sha256', key).update(challenge).digest('base64')}`;
}
