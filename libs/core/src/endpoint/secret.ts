import { randomBytes } from 'node:crypto';
import { z } from 'zod';

const PREFIX = 'whsec_';
const STANDARD_SECRET = /^whsec_[A-Za-z\d+/]{2,}={0,2}$/;

/** The HMAC key of each signature scheme. */
export interface SigningKeys {
  plain: Buffer;
  standard: Buffer;
}

export function newSecret(): string {
  return PREFIX + randomBytes(32).toString('base64');
}

/** What a receiver already has cannot be made to meet a standard. */
export const anySecret = z.string().min(1, 'must not be empty').max(1024, 'must be at most 1024 characters');

export const importedSecret = anySecret
  .min(16, 'must be 16 characters or more')
  .refine(
    (secret) => !secret.startsWith(PREFIX) || z.base64().safeParse(secret.slice(PREFIX.length)).success,
    `starts with ${PREFIX}, so the rest must be base64`,
  );

export function signingKeysOf(secret: string): SigningKeys {
  const plain = Buffer.from(secret);
  return {
    plain,
    standard: STANDARD_SECRET.test(secret) ? Buffer.from(secret.slice(PREFIX.length), 'base64') : plain,
  };
}
