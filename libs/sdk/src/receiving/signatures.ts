import { timingSafeEqual, verify, type KeyObject } from 'node:crypto';
import type { Claim } from './schemes.js';
import type { VerificationKeys } from './secrets.js';
import { WebhookError } from './webhook-error.js';

const ED25519_PREFIX = 'v1a,';
/** Each costs a pass over the body, and anyone can send a header full of them. Hookline sends at most two. */
const MOST_ED25519_TRIED = 4;

export function requireSigned(claim: Claim, keys: VerificationKeys, body: Buffer): void {
  if (matchesHmac(claim, keys.hmacSecrets, body) || matchesEd25519(claim, keys.publicKeys, body)) return;
  throw new WebhookError(
    'wrong_signature',
    `${claim.signatureHeader} does not match: ${causeOf(claim, keys)}.`,
  );
}

function matchesHmac(claim: Claim, secrets: string[], body: Buffer): boolean {
  const given = claim.signatures.map((signature) => Buffer.from(signature));
  return secrets.some((secret) => {
    const expected = Buffer.from(claim.expected(secret, body));
    return given.some((one) => one.length === expected.length && timingSafeEqual(one, expected));
  });
}

function matchesEd25519(
  { signedId, timestamp, signatures }: Claim,
  keys: KeyObject[],
  body: Buffer,
): boolean {
  if (keys.length === 0 || signedId === undefined) return false;
  const signed = Buffer.concat([Buffer.from(`${signedId}.${timestamp}.`), body]);
  return signatures
    .filter(isEd25519)
    .slice(0, MOST_ED25519_TRIED)
    .map((signature) => Buffer.from(signature.slice(ED25519_PREFIX.length), 'base64'))
    .some((signature) => keys.some((key) => verify(null, signed, key, signature)));
}

function isEd25519(signature: string): boolean {
  return signature.startsWith(ED25519_PREFIX);
}

function causeOf({ signatures }: Claim, { hmacSecrets, publicKeys }: VerificationKeys): string {
  if (publicKeys.length === 0 && signatures.every(isEd25519)) {
    return 'it is an Ed25519 signature, and the receiver has no public key';
  }
  if (hmacSecrets.length === 0 && !signatures.some(isEd25519)) {
    return 'it is not an Ed25519 signature, and the receiver has only a public key';
  }
  return 'the secret is wrong, or the request was changed';
}
