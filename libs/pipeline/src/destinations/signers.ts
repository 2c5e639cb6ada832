import { DEFAULT_FORMAT, isStaged, signingKeysOf, type Signer } from '#core';
import type { Endpoint } from '#store';
import type { Secrets } from './vault.js';

/** Gives what signs a request that is made at a time. While a secret is staged, both it and the old one do. */
export type SignerAt = (time: number) => Signer;

export function signersOf(endpoint: Endpoint, secrets: Secrets, userAgent: string): SignerAt {
  const { secret, nextSecret, headers } = secrets;
  const latest: Signer = {
    keys: signingKeysOf(nextSecret ?? secret),
    format: endpoint.format ?? DEFAULT_FORMAT,
    userAgent,
    hasOwnAccept: Object.keys(headers ?? {}).some((name) => name.toLowerCase() === 'accept'),
  };
  const whileStaged = { ...latest, keys: signingKeysOf(secret), nextKeys: latest.keys };
  return (time) => (isStaged(endpoint, time) ? whileStaged : latest);
}
