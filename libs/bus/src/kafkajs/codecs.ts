import { createRequire } from 'node:module';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { decompress as decompressZstd } from 'fzstd';

interface Codec {
  decompress: (compressed: Buffer) => Promise<Buffer> | Buffer;
}

const require = createRequire(import.meta.url);
const snappy = require('kafkajs-snappy') as () => Codec;
let lz4: Codec | undefined;

function loadLz4(): Codec {
  const Lz4 = require('@2l/kafkajs-lz4') as new () => { codec: () => Codec };
  return new Lz4().codec();
}

/** By the number that a batch names each with. Hookline compresses nothing itself. */
export const CODECS: Partial<Record<number, Codec>> = {
  1: { decompress: promisify(gunzip) },
  2: snappy(),
  3: { decompress: (compressed) => (lz4 ??= loadLz4()).decompress(compressed) },
  4: { decompress: (compressed) => Buffer.from(decompressZstd(compressed)) },
};
