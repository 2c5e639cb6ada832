// What each step of a rotation writes.
import { SECOND, isStaged, newSecret, schemeOf } from '#core';
import type { ReadableSecrets } from '#pipeline';
import type { Endpoint } from '#store';
import { Problem } from '../http/problem.js';
import { checkSecret } from './webhook-rules.js';
import type { WebhookChanges } from './webhook.schemas.js';

interface RotationStep {
  secrets: Pick<ReadableSecrets, 'secret' | 'nextSecret'>;
  columns: Pick<Endpoint, 'secretActivatesAt'>;
}

export function onlySecret(secret: string): RotationStep {
  return { secrets: { secret, nextSecret: null }, columns: { secretActivatesAt: new Date() } };
}

/** Stages a secret. `overlap` is in seconds, and without it the secret waits to be activated. */
export function rotationTo(
  nextSecret: string,
  stored: ReadableSecrets,
  before: Endpoint,
  overlap?: number,
): RotationStep {
  // A secret that cannot be decrypted signs nothing, so there is no overlap.
  if (stored.secret === undefined || stored.nextSecret === undefined) return onlySecret(nextSecret);
  if (isStaged(before, Date.now())) {
    throw new Problem(
      409,
      'a rotation of the secret is under way; retire the old secret or drop the new one first',
    );
  }
  return {
    secrets: { secret: stored.nextSecret ?? stored.secret, nextSecret },
    columns: { secretActivatesAt: overlap === undefined ? null : new Date(Date.now() + overlap * SECOND) },
  };
}

/**
 * Like `rotationTo`, but it may come during a timed rotation. Only two secrets can sign, and the oldest was promised
 * its time. So the present one must give way at once, which the caller agrees to with an `overlap` of 0.
 */
export function replacementBy(
  nextSecret: string,
  stored: ReadableSecrets,
  before: Endpoint,
  overlap: number,
): RotationStep {
  const { secretActivatesAt } = before;
  if (!secretActivatesAt || !isStaged(before, Date.now()) || !stored.secret || !stored.nextSecret) {
    return rotationTo(nextSecret, stored, before, overlap);
  }
  if (overlap === 0) {
    return { secrets: { secret: stored.secret, nextSecret }, columns: { secretActivatesAt } };
  }
  throw new Problem(
    409,
    `the previous secret signs until ${secretActivatesAt.toISOString()}, and only two can sign at once; wait until then, or replace the present one with a grace period of 0`,
  );
}

/** The rotation that a change of `signature` starts. Naming a scheme that signs already changes nothing. */
export function signatureRotation(
  { signature, format }: WebhookChanges,
  stored: ReadableSecrets,
  before: Endpoint,
): RotationStep | undefined {
  const { secret, nextSecret } = stored;
  const inUse = isStaged(before, Date.now()) ? [secret, nextSecret] : [nextSecret ?? secret];
  if (!signature || inUse.some((one) => schemeOf(one ?? '') === signature)) return undefined;
  if (signature === 'hmac') {
    const message = 'can become hmac only by rotating the secret, which shows the new one';
    throw Problem.inField('signature', message);
  }
  const key = newSecret(signature);
  checkSecret(format === undefined ? before.format : format, key, signature);
  return rotationTo(key, stored, before);
}
