import type { Transform } from 'node:stream';
import { TextDecoder } from 'node:util';
import { constants, createBrotliDecompress, createInflateRaw, createUnzip } from 'node:zlib';
import { TenantQueue, type Answer } from '#core';

const MAX_EXCERPT_BYTES = 4096;
const MAX_CODINGS = 3;
/** For each tenant. */
const MAX_WAITING_FOR_BROTLI = 100;

const CHARSET_OTHER_THAN_UTF_8 = /;\s*charset\s*=\s*["']?(?!utf-?8)([\w.:-]+)/i;

/** An excerpt may stop in the middle of the compressed data, which these allow. */
const ZLIB = { finishFlush: constants.Z_SYNC_FLUSH };
const BROTLI = { finishFlush: constants.BROTLI_OPERATION_FLUSH };

/** To be tried in turn. Servers mean either of two formats by `deflate`. */
const DECOMPRESSORS = new Map<string, (() => Transform)[]>([
  ['gzip', [() => createUnzip(ZLIB)]],
  ['x-gzip', [() => createUnzip(ZLIB)]],
  ['deflate', [() => createUnzip(ZLIB), () => createInflateRaw(ZLIB)]],
  ['br', [() => createBrotliDecompress(BROTLI)]],
]);

const brotliQueue = new TenantQueue();

/** The start of a response's body. */
export class Excerpt {
  bytes: Buffer | null = null;
  /** How much of the body has arrived, kept or not. */
  bodyBytes = 0;

  constructor(private readonly maxBytes = MAX_EXCERPT_BYTES) {}

  add(chunk: Buffer): void {
    if (this.bodyBytes < this.maxBytes && chunk.length > 0) {
      // concat copies, so the excerpt does not keep the socket's whole buffer alive.
      const length = Math.min(this.bodyBytes + chunk.length, this.maxBytes);
      this.bytes = Buffer.concat(this.bytes ? [this.bytes, chunk] : [chunk], length);
    }
    this.bodyBytes += chunk.length;
  }

  get truncated(): boolean {
    return this.bodyBytes > this.maxBytes;
  }
}

type Body = Pick<Answer, 'truncated'> & { excerpt: Buffer };

/** Decompresses the excerpt and turns it into UTF-8, as its headers declare. It stays as it came where that fails. */
export function withReadableExcerpt(answer: Answer, tenant = ''): Answer | Promise<Answer> {
  const { excerpt, truncated, headers } = answer;
  if (!excerpt || !headers) return answer;
  const charset = CHARSET_OTHER_THAN_UTF_8.exec(String(headers['content-type']))?.[1];
  const transferCoding =
    headers['transfer-encoding'] === 'chunked' ? undefined : headers['transfer-encoding'];
  const contentCoding = headers['content-encoding'];
  if (!charset && !contentCoding && !transferCoding) return answer;

  const codings = [contentCoding, transferCoding]
    .join()
    .toLowerCase()
    .split(/[\s,]+/);
  return decompress({ excerpt, truncated }, codings, tenant).then((body) => ({
    ...answer,
    ...(charset ? toUtf8(body, charset) : body),
  }));
}

/** The codings are in the order in which they were applied. */
async function decompress(compressed: Body, codings: string[], tenant: string): Promise<Body> {
  let body = compressed;
  const known = codings.filter((coding) => DECOMPRESSORS.has(coding));
  for (const coding of known.slice(-MAX_CODINGS).reverse()) {
    body = await (coding === 'br' ? undoBrotliInTurn(body, tenant) : undo(coding, body));
  }
  return body;
}

/** Brotli may fill a window of 16 MiB before it gives its first byte, so only one body is read at a time. */
async function undoBrotliInTurn(body: Body, tenant: string): Promise<Body> {
  if (brotliQueue.countOf(tenant) >= MAX_WAITING_FOR_BROTLI) return body;
  return brotliQueue.run(tenant, () => undo('br', body));
}

/** It stops once the excerpt is full, however far the body would expand. */
async function undo(coding: string, body: Body): Promise<Body> {
  for (const createDecompressor of DECOMPRESSORS.get(coding) ?? []) {
    const output = new Excerpt();
    try {
      for await (const chunk of createDecompressor().end(body.excerpt)) {
        output.add(chunk as Buffer);
        if (output.truncated) break;
      }
    } catch {
      // The body is not in this format.
      continue;
    }
    if (output.bytes) return { excerpt: output.bytes, truncated: body.truncated || output.truncated };
  }
  return body;
}

function toUtf8(body: Body, charset: string): Body {
  // TextDecoder takes plain UTF-16 for little-endian, whatever its byte order mark says.
  const isBigEndian = /^utf-16$/i.test(charset) && body.excerpt[0] === 0xfe && body.excerpt[1] === 0xff;
  let text: string;
  try {
    // Streaming leaves out a character that the excerpt cuts in two.
    text = new TextDecoder(isBigEndian ? 'utf-16be' : charset).decode(body.excerpt, { stream: true });
  } catch {
    // The charset is unknown.
    return body;
  }
  const bytes = Buffer.byteLength(text);
  const excerpt = Buffer.alloc(Math.min(bytes, MAX_EXCERPT_BYTES));
  const written = excerpt.write(text);
  return { excerpt: excerpt.subarray(0, written), truncated: body.truncated || written < bytes };
}
