// A batch of a few kilobytes can unpack to gigabytes, so each codec gives its output a piece at a time, when asked.
import { createRequire } from 'node:module';
import { createGunzip, gunzipSync } from 'node:zlib';
import { Decompress } from 'fzstd';
import type * as Lz4 from 'lz4-napi';

export interface Codec {
  piecesOf: (stored: Buffer) => AsyncIterable<Uint8Array> | Iterable<Uint8Array>;
  /** The memory that it needs for as long as a batch is being read, where that can be much. */
  windowOf?: (stored: Buffer) => number;
}

/** The form of codec that kafkajs takes. */
interface WholeCodec {
  decompress: (compressed: Buffer) => Promise<Buffer>;
}

const require = createRequire(import.meta.url);
export const snappy = (require('kafkajs-snappy') as () => WholeCodec)();
let loadedLz4: typeof Lz4 | undefined;

/** It is a native module, so it is loaded only for a topic that needs it. */
export function lz4(): typeof Lz4 {
  return (loadedLz4 ??= require('lz4-napi') as typeof Lz4);
}

/** No piece is much larger, except a batch that is a single block of snappy. */
export const MOST_PIECE_BYTES = 4 * 1024 * 1024;
const MOST_GZIP_RATIO = 1024;

/** A stream costs more to set up than a small batch costs to unpack. */
function gzipPieces(stored: Buffer): ReturnType<Codec['piecesOf']> {
  if (stored.length * MOST_GZIP_RATIO <= MOST_PIECE_BYTES) return [gunzipSync(stored)];
  return createGunzip({ chunkSize: 64 * 1024 }).end(stored);
}

const JAVA_SNAPPY = { magic: Buffer.from('\x82SNAPPY\0', 'latin1'), headerBytes: 16 };

const isJavaSnappy = (stored: Buffer): boolean => JAVA_SNAPPY.magic.equals(stored.subarray(0, 8));

/** Java's clients write blocks, each after its length. Others write a single block. */
async function* snappyPieces(stored: Buffer): AsyncIterable<Uint8Array> {
  if (!isJavaSnappy(stored)) {
    yield await snappy.decompress(stored);
    return;
  }
  for (let at = JAVA_SNAPPY.headerBytes; at < stored.length;) {
    const end = at + 4 + stored.readUInt32BE(at);
    yield await snappy.decompress(stored.subarray(at + 4, end));
    at = end;
  }
}

/** A single block is unpacked whole. It starts with its unpacked length, in seven bits to a byte. */
function snappyWindowOf(stored: Buffer): number {
  if (isJavaSnappy(stored)) return 0;
  const lengthBytes = stored.subarray(0, stored.findIndex((byte) => byte < 128) + 1);
  return lengthBytes.reduceRight((length, byte) => 128 * length + (byte % 128), 0);
}

const LZ4_FLAGS = { independentBlocks: 0x20, blockChecksums: 0x10, contentSize: 0x08 };
const LZ4_BLOCK_LENGTH = 0x7fffffff;
const LZ4_END = Buffer.alloc(4);
/** The header of a frame with no options, by the code for its blocks' size. Its last byte is a checksum. */
const LZ4_PLAIN_HEADERS = new Map(
  ['04224d18604082', '04224d186050fb', '04224d18606051', '04224d18607073']
    .map((hex) => Buffer.from(hex, 'hex'))
    .map((header) => [header[5], header]),
);

/** The library takes only whole frames, so each block is given a frame of its own. Kafka's blocks are independent. */
function* lz4Pieces(stored: Buffer): Iterable<Uint8Array> {
  const flags = stored.readUInt8(4);
  const header = LZ4_PLAIN_HEADERS.get(stored[5]);
  if (!header || !(flags & LZ4_FLAGS.independentBlocks)) {
    throw new Error('it is not LZ4 in independent blocks');
  }
  let at = header.length + (flags & LZ4_FLAGS.contentSize ? 8 : 0);
  for (let length; (length = stored.readUInt32LE(at) & LZ4_BLOCK_LENGTH) > 0;) {
    const block = stored.subarray(at, (at += 4 + length));
    // On the thread pool, large blocks left hundreds of megabytes with the allocator.
    yield lz4().decompressFrameSync(Buffer.concat([header, block, LZ4_END]));
    if (flags & LZ4_FLAGS.blockChecksums) at += 4;
  }
}

/** Four bytes of zstd can stand for 128 KiB, so this many give 4 MiB at most. */
const ZSTD_STEP_BYTES = 128;
const ZSTD_SINGLE_SEGMENT = 0x20;

function* zstdPieces(stored: Buffer): Iterable<Uint8Array> {
  const pieces: Uint8Array[] = [];
  const decoder = new Decompress((piece) => pieces.push(piece));
  for (let at = 0; at < stored.length; at += ZSTD_STEP_BYTES) {
    const end = at + ZSTD_STEP_BYTES;
    decoder.push(stored.subarray(at, end), end >= stored.length);
    if (pieces.length > 0) yield* pieces.splice(0);
  }
}

/** From the frame's header (RFC 8878, section 3.1.1.1). A frame of a single segment is its own window. */
function zstdWindowOf(stored: Buffer): number {
  const [descriptor = 0, window = 0] = stored.subarray(4, 6);
  const sizeBytes = stored.subarray(5, 5 + 2 ** (descriptor >> 6));
  if (descriptor & ZSTD_SINGLE_SEGMENT) return sizeBytes.reduceRight((size, byte) => 256 * size + byte, 0);
  return 2 ** (10 + (window >> 3)) * (1 + (window & 7) / 8);
}

/** By their number in a batch's attributes. Hookline compresses nothing itself. */
export const CODECS: Partial<Record<number, Codec>> = {
  0: { piecesOf: (stored) => [stored] },
  1: { piecesOf: gzipPieces },
  2: { piecesOf: snappyPieces, windowOf: snappyWindowOf },
  3: { piecesOf: lz4Pieces },
  4: { piecesOf: zstdPieces, windowOf: zstdWindowOf },
};
