import { z } from 'zod';
import { MINUTE, SECOND, parseJson } from '#core';

export interface Token {
  value: string;
  /** In epoch milliseconds. */
  expiresAt: number;
}

const ASSUMED_LIFE_MS = MINUTE;

/** Brokers go by a JWT's own expiry, so the earlier of that and the stated one counts. */
export function tokenOf(value: string, statedExpiry: number | undefined): Token {
  const payload = Buffer.from(value.split('.')[1] ?? '', 'base64url');
  const claims = z.object({ exp: z.number() }).safeParse(parseJson(payload)).data;
  const expiresAt = Math.min(statedExpiry ?? Infinity, (claims?.exp ?? Infinity) * SECOND);
  return { value, expiresAt: expiresAt === Infinity ? Date.now() + ASSUMED_LIFE_MS : expiresAt };
}
