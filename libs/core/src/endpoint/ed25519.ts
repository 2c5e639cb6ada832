// Ed25519 keys as text. Svix writes a private key as its 32-byte seed followed by its public key, and Hookline stores
// that. The Standard Webhooks libraries write the seed alone.
import { createPrivateKey, createPublicKey, randomBytes, type KeyObject } from 'node:crypto';

const PRIVATE_PREFIX = 'whsk_';
const PUBLIC_PREFIX = 'whpk_';
const KEY_BYTES = 32;
const SEED_ALONE = /^whsk_[A-Za-z\d+/]{43}=?$/;
const PAIR = /^whsk_[A-Za-z\d+/]{86}(==)?$/;
/** What comes before the seed in PKCS #8, by RFC 8410. */
const PKCS8_HEAD = Buffer.from('302e020100300506032b657004220420', 'hex');

export function newKeyPair(): string {
  return pairOf(randomBytes(KEY_BYTES));
}

export function isKeyPair(secret: string): boolean {
  return PAIR.test(secret);
}

/** Adds the public key to a seed. Anything else stays as it is. */
export function completedKeyPair(given: string): string {
  return SEED_ALONE.test(given) ? pairOf(bytesOf(given)) : given;
}

/** Why a secret that starts as a private key cannot be used. */
export function faultOfKeyPair(secret: string): string | undefined {
  if (!secret.startsWith(PRIVATE_PREFIX)) return undefined;
  if (!isKeyPair(secret)) {
    return `starts as an Ed25519 key, so ${PRIVATE_PREFIX} must be followed by the base64 of 32 or 64 bytes`;
  }
  const pair = bytesOf(secret);
  return bytesOf(pairOf(pair.subarray(0, KEY_BYTES))).equals(pair)
    ? undefined
    : 'is not an Ed25519 key pair: its second half is not the public key of its first';
}

/** Null for an HMAC secret. */
export function publicKeyOf(secret: string): string | null {
  return isKeyPair(secret) ? PUBLIC_PREFIX + bytesOf(secret).toString('base64', KEY_BYTES) : null;
}

export function privateKeyOf(secret: string): KeyObject {
  const pair = bytesOf(secret);
  const [d, x] = [pair.toString('base64url', 0, KEY_BYTES), pair.toString('base64url', KEY_BYTES)];
  // OpenSSL takes many times as long to read PKCS #8.
  return createPrivateKey({ format: 'jwk', key: { kty: 'OKP', crv: 'Ed25519', d, x } });
}

function pairOf(seed: Buffer): string {
  const key = createPrivateKey({ format: 'der', type: 'pkcs8', key: Buffer.concat([PKCS8_HEAD, seed]) });
  const { x = '' } = createPublicKey(key).export({ format: 'jwk' });
  return PRIVATE_PREFIX + Buffer.concat([seed, Buffer.from(x, 'base64url')]).toString('base64');
}

function bytesOf(secret: string): Buffer {
  return Buffer.from(secret.slice(PRIVATE_PREFIX.length), 'base64');
}
