// What the settings of Kafka and RabbitMQ destinations have in common.
import { z } from 'zod';
import type { Server } from './destination-type.js';

const MOST_PEM_CHARACTERS = 64 * 1024;
const ADDRESS = /^(\[[\da-f:.]+\]|[\p{L}\p{N}_.-]{1,253}):(\d{1,5})$/iu;

export const caField = z
  .string()
  .max(MOST_PEM_CHARACTERS, `must be at most ${MOST_PEM_CHARACTERS} characters`)
  .includes('-----BEGIN CERTIFICATE-----', 'is not a PEM certificate')
  // This field is shown again, so a key that was pasted with the certificate must not be kept.
  .refine((text) => !text.includes('PRIVATE KEY-----'), 'must not hold a private key')
  .meta({
    title: 'Certificate authority',
    description: "As PEM. Needed only if no public authority signed the broker's certificate.",
    multiline: true,
  });

export const usernameField = z
  .string()
  .trim()
  .min(1, 'must not be empty')
  .max(256, 'must be at most 256 characters')
  .regex(/^[^\0]*$/, 'must not hold a null character')
  .meta({ title: 'User name' });

/** Reads `host:port`, and spells the host as a URL would. Undefined if it is no such address. */
export function parseAddress(text: string): Pick<Server, 'host' | 'port'> | undefined {
  const [, name, digits] = ADDRESS.exec(text) ?? [];
  const port = Number(digits);
  if (!(port >= 1 && port <= 65535) || !URL.canParse(`http://${name}`)) return undefined;
  return { host: new URL(`http://${name}`).hostname.replace(/^\[|\]$/g, ''), port };
}
