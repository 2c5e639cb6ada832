import { createHash } from 'node:crypto';
import type { OutgoingHttpHeaders } from 'node:http';
import { brotliCompressSync, constants, deflateRawSync, deflateSync, gzipSync } from 'node:zlib';
import { afterEach, describe, expect, it } from '@jest/globals';
import { cleanUp, httpReceiver, newSender } from '../../test/fixtures.js';
import { withReadableExcerpt } from './excerpt.js';

const TEXT = 'Ungültig';
const LATIN_1 = Buffer.from(TEXT, 'latin1');
const UTF_16 = Buffer.from(`\uFEFF${TEXT}`, 'utf16le');

const brotli = (body: Buffer) =>
  brotliCompressSync(body, { params: { [constants.BROTLI_PARAM_QUALITY]: 2 } });
const COMPRESSORS: [string, (body: Buffer) => Buffer][] = [
  ['gzip', gzipSync],
  ['X-Gzip', gzipSync],
  ['deflate', deflateSync],
  ['deflate', deflateRawSync],
  ['br', brotli],
];

afterEach(cleanUp);

async function excerptOf(headers: OutgoingHttpHeaders, body: Buffer) {
  const receiver = await httpReceiver((response) => response.writeHead(400, headers).end(body));
  const { excerpt, truncated } = await newSender().post(receiver.url);
  return { text: excerpt?.toString(), truncated };
}

describe('an excerpt', () => {
  it.each([
    ['charset=ISO-8859-1', LATIN_1, TEXT],
    ['format=flowed;Charset="windows-1252"', Buffer.from([0x35, 0x80]), '5€'],
    ['charset=Shift_JIS', Buffer.from([0x93, 0xfa, 0x96, 0x7b]), '日本'],
    ['charset=utf-16', UTF_16, TEXT],
    ['charset=UTF-16', Buffer.from(UTF_16).swap16(), TEXT],
    ['charset=unheard-of', Buffer.from(TEXT), TEXT],
  ])('is read as %s declares', async (parameters, body, text) => {
    const headers = { 'content-type': `text/plain; ${parameters}` };

    expect(await excerptOf(headers, body)).toEqual({ text, truncated: false });
  });

  it('that grows in UTF-8 is cut to 4 KiB, between characters', async () => {
    const headers = { 'content-type': 'text/plain; charset=windows-1252' };

    expect(await excerptOf(headers, Buffer.alloc(2000, 0x80))).toEqual({
      text: '€'.repeat(1365),
      truncated: true,
    });
  });

  it.each(COMPRESSORS)('in %s is decompressed, and then read in its charset', async (coding, compress) => {
    const headers = { 'content-encoding': coding, 'content-type': 'text/html; charset=latin1' };

    expect(await excerptOf(headers, compress(LATIN_1))).toEqual({ text: TEXT, truncated: false });
  });

  it.each(COMPRESSORS)('in %s is read though only its start is kept', async (coding, compress) => {
    const hashes = Array.from({ length: 500 }, (_, n) => createHash('sha256').update(`${n}`).digest('hex'));
    const text = hashes.join('');

    expect(await excerptOf({ 'content-encoding': coding }, compress(Buffer.from(text)))).toEqual({
      text: text.slice(0, 4096),
      truncated: true,
    });
  });

  it.each([
    ['gzip, br', (body: Buffer) => brotli(gzipSync(body))],
    ['br', brotli],
  ])('in %s that would expand to 32 MB is cut to 4 KiB', async (coding, compress) => {
    const body = compress(Buffer.alloc(32_000_000, 'x'));

    expect(await excerptOf({ 'content-encoding': coding }, body)).toEqual({
      text: 'x'.repeat(4096),
      truncated: true,
    });
  });

  it('in br stays as it came while 100 others wait to be read', async () => {
    const excerpt = brotli(Buffer.from(TEXT));
    const answer = { status: 400, failure: null, error: null, retryAfter: null, excerpt, truncated: false };
    const read = async () =>
      (await withReadableExcerpt({ ...answer, headers: { 'content-encoding': 'br' } })).excerpt;

    const excerpts = await Promise.all(Array.from({ length: 101 }, read));

    expect(excerpts).toEqual([...Array<Buffer>(100).fill(Buffer.from(TEXT)), excerpt]);
    expect(await read()).toEqual(Buffer.from(TEXT));
  });

  it('is decompressed where that is a transfer coding', async () => {
    const headers = { 'transfer-encoding': 'gzip, chunked' };

    expect(await excerptOf(headers, gzipSync(TEXT))).toEqual({ text: TEXT, truncated: false });
  });

  it.each(['gzip', 'deflate', 'br', 'UTF-8'])(
    'that only claims to be in %s stays as it came',
    async (coding) => {
      expect(await excerptOf({ 'content-encoding': coding }, Buffer.from(TEXT))).toEqual({
        text: TEXT,
        truncated: false,
      });
    },
  );
});
