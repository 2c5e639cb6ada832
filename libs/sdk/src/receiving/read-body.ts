import { WebhookError } from './webhook-error.js';

/** An event or a batch is at most 1 MiB, and an event's envelope adds a little. */
export const BODY_LIMIT = 2 * 1024 * 1024;

export async function readBody(stream: AsyncIterable<Uint8Array> | Uint8Array[]): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    if (size > BODY_LIMIT) throw new WebhookError('body_too_large', `The body is over ${BODY_LIMIT} bytes.`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
