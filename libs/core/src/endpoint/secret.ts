import { randomBytes } from 'node:crypto';
import { z } from 'zod';
import { hasOwnSignature, type RequestFormat } from './request-format.js';

const PREFIX = 'whsec_';
const STANDARD_SECRET = /^whsec_[A-Za-z\d+/]{2,}={0,2}$/;
/** Base64 has no quotes, spaces or invisible characters, so those around it came with the paste. */
const PASTED_STANDARD_SECRET = /^[\s\p{Cf}"'`‘’“”]*(whsec_[A-Za-z\d+/]*=*)[\s\p{Cf}"'`‘’“”]*$/u;

/** Secrets to refuse: no receiver could use them, or receivers could derive different keys from them. */
const FAULTS: [pattern: RegExp, message: string][] = [
  [/^\s*(whsec_)?$/, 'must not be empty'],
  [/\bwh[sp]k_/i, 'is an Ed25519 key (whsk_ or whpk_), and Hookline signs only with an HMAC secret'],
  [
    /^(?!whsec_).*\b[Ww][Hh][Ss][Ee][Cc]_|^whsec_whsec_/s,
    `must have ${PREFIX} once, in lower case, at its very start`,
  ],
  [/^(whsec_\w*)?(\*{4,}|•{4,}|…|\.{3})\w{0,4}$/, 'is masked; give the whole secret'],
  [/^(\$?\{+ ?[\w.]+ ?\}+|<[\w -]+>)$/, 'is a placeholder; give the secret itself'],
  [/^\s|\s$|\p{C}/u, 'has a space at an end, a line break or an invisible character; remove it'],
  [
    /^["'`‘“].*["'`’”][,;]?$|^whsec_.*["'`\\]/,
    'has quotes or an escape that came with the paste; remove them',
  ],
  [
    /^whsec_.*( |[,;]$|[,;]whsec_)/,
    'has a space or a separator that came with the paste; give one secret alone',
  ],
];

/** The HMAC key of each signature scheme. */
export interface SigningKeys {
  plain: Buffer;
  standard: Buffer;
}

export function newSecret(): string {
  return PREFIX + randomBytes(32).toString('base64');
}

/** A secret as someone gives it. Check it against the webhook's format too, with `faultOfSecretIn`. */
export const signingSecret = z
  .string()
  .max(1024, { error: 'must be at most 1024 characters', abort: true })
  .overwrite((given) => PASTED_STANDARD_SECRET.exec(given)?.[1] ?? given)
  .superRefine((secret, context) => {
    const message = FAULTS.find(([pattern]) => pattern.test(secret))?.[1];
    if (message) context.addIssue({ code: 'custom', message, continue: false });
  });

/** Why the library of a receiver in this format would take the secret for another key, or for none. */
export function faultOfSecretIn(format: RequestFormat | null, secret: string): string | undefined {
  if (format && !format.svix_headers && hasOwnSignature(format)) return undefined;
  if (secret.startsWith(PREFIX)) {
    const isBase64 = z.base64().safeParse(secret.slice(PREFIX.length)).success;
    return isBase64 ? undefined : `starts with ${PREFIX}, so the rest must be base64, with any = at its end`;
  }
  if (/[^ -~]/.test(secret)) return 'must be ASCII, since libraries make different keys of other characters';
  if (format?.svix_headers && /^[\w+/=-]+$/.test(secret)) {
    return `could be base64 or plain text. If Svix made it, put ${PREFIX} before it; if not, give ${PREFIX} and its base64`;
  }
  return undefined;
}

export function signingKeysOf(secret: string): SigningKeys {
  const plain = Buffer.from(secret);
  return {
    plain,
    standard: STANDARD_SECRET.test(secret) ? Buffer.from(secret.slice(PREFIX.length), 'base64') : plain,
  };
}
