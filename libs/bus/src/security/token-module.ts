import { pathToFileURL } from 'node:url';
import { z } from 'zod';
import { InvalidSettings } from '#core';
import { reasonOf } from '#runtime';
import { tokenOf, type Token } from './token.js';

/** What aws-msk-iam-sasl-signer-js's `generateAuthToken` gives. */
const answer = z.object({ token: z.string().min(1), expiryTime: z.number().optional() });

/** Loads the operator's module, and gives the function that asks it for a token. */
export async function loadTokenModule(path: string): Promise<() => Promise<Token>> {
  const { default: provide } = (await import(pathToFileURL(path).href).catch((error: unknown) => {
    throw new InvalidSettings(`KAFKA_OAUTH_MODULE cannot be loaded: ${reasonOf(error)}`);
  })) as { default?: unknown };
  if (typeof provide !== 'function') {
    throw new InvalidSettings('KAFKA_OAUTH_MODULE must have a function as its default export');
  }
  return async () => {
    const { data } = answer.safeParse(await (provide as () => unknown)());
    if (!data) throw new Error('it must return { token, expiryTime }');
    return tokenOf(data.token, data.expiryTime);
  };
}
