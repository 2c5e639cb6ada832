import { randomBytes, type KeyObject } from 'node:crypto';
import { z } from 'zod';
import { completedKeyPair, faultOfKeyPair, isKeyPair, newKeyPair, privateKeyOf } from './ed25519.js';
import { hasOwnSignature, type RequestFormat } from './request-format.js';

export { publicKeyOf } from './ed25519.js';

export const SIGNATURE_SCHEMES = ['hmac', 'ed25519'] as const;
export type SignatureScheme = (typeof SIGNATURE_SCHEMES)[number];

/** The API shows this in place of a credential, and takes it to mean the stored one. */
export const MASK = '********';

const PREFIX = 'whsec_';
const STANDARD_SECRET = /^whsec_[A-Za-z\d+/]{2,}={0,2}$/;
/** Base64 has no quotes, spaces or invisible characters, so those around it came with the paste. */
const PASTED_STANDARD_SECRET = /^[\s\p{Cf}"'`‘’“”]*(wh(?:sec|sk)_[A-Za-z\d+/]*=*)[\s\p{Cf}"'`‘’“”]*$/u;

/** Secrets to refuse: no receiver could use them, or receivers could derive different keys from them. */
const FAULTS: [pattern: RegExp, message: string][] = [
  [/^\s*(whsec_)?$/, 'must not be empty'],
  [
    /\bwhpk\d*_/i,
    'is a public Ed25519 key, which cannot sign; give the private key, which starts with whsk_',
  ],
  [/^(?!whsk_).*\b[Ww][Hh][Ss][Kk]\d*_/s, 'must start with exactly whsk_, if it is an Ed25519 key'],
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

/** An HMAC secret gives one key for the format's own signature header, and one for `webhook-signature`. */
export type SigningKeys =
  { scheme: 'hmac'; plain: Buffer; standard: Buffer } | { scheme: 'ed25519'; privateKey: KeyObject };

export function newSecret(scheme: SignatureScheme = 'hmac'): string {
  return scheme === 'hmac' ? PREFIX + randomBytes(32).toString('base64') : newKeyPair();
}

/** A webhook's secret is an HMAC secret or an Ed25519 key pair, and nothing else says how it signs. */
export function schemeOf(secret: string): SignatureScheme {
  return isKeyPair(secret) ? 'ed25519' : 'hmac';
}

/** A secret as someone gives it. Check it against the webhook's format too, with `faultOfSecretIn`. */
export const signingSecret = z
  .string()
  .max(1024, { error: 'must be at most 1024 characters', abort: true })
  .overwrite((given) => completedKeyPair(PASTED_STANDARD_SECRET.exec(given)?.[1] ?? given))
  .superRefine((secret, context) => {
    const message = FAULTS.find(([pattern]) => pattern.test(secret))?.[1] ?? faultOfKeyPair(secret);
    if (message) context.addIssue({ code: 'custom', message, continue: false });
  });

/** Why the library of a receiver in this format would take the secret for another key, or for none. */
export function faultOfSecretIn(format: RequestFormat | null, secret: string): string | undefined {
  if (isKeyPair(secret)) {
    return format && hasOwnSignature(format)
      ? "is an Ed25519 key, and the format's own signature header needs an HMAC secret"
      : undefined;
  }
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
  if (isKeyPair(secret)) return { scheme: 'ed25519', privateKey: privateKeyOf(secret) };
  const plain = Buffer.from(secret);
  return {
    scheme: 'hmac',
    plain,
    standard: STANDARD_SECRET.test(secret) ? Buffer.from(secret.slice(PREFIX.length), 'base64') : plain,
  };
}
