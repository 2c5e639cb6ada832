import { hash } from 'node:crypto';
import type { ServiceMessage } from '../services/service-client.js';

/** With the longest prefix, a key then stays within S3's 1,024 bytes. */
const LONGEST_NAME = 512;

/**
 * The same for every attempt, so that a retry makes no second object. It holds the webhook's id, since two tenants
 * that share a bucket can have events with one id.
 */
export function objectKeyOf({ id, createdAt }: ServiceMessage, webhookId: string, prefix?: string): string {
  const day = new Date(createdAt).toISOString().slice(0, 10).replaceAll('-', '/');
  const encoded = encodeURIComponent(id);
  // No encoded id holds "=".
  const name = encoded.length <= LONGEST_NAME ? encoded : `sha256=${hash('sha256', id)}`;
  return `${prefix ? `${prefix}/` : ''}${webhookId}/${day}/${name}.json`;
}
