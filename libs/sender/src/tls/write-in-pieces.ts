import type { TLSSocket } from 'node:tls';
import { promisify } from 'node:util';

const PIECE_BYTES = 32 * 1024;

/**
 * Node encrypts all that it is given at once, and keeps that copy until the receiver has read it. So a body that many
 * sockets share would be in memory once for each. This gives Node a piece only when the one before has gone. It works
 * below the stream's queue, so to undici a request is still one write.
 */
export function writeInPieces(socket: TLSSocket): TLSSocket {
  const writeWhole = socket._writev?.bind(socket);
  socket._writev = (writes: Write[], callback): void => {
    if (writeWhole && writes.every(({ chunk }) => chunk.length <= PIECE_BYTES)) writeWhole(writes, callback);
    else writeEach(socket, writes).then(() => callback(), callback);
  };
  return socket;
}

interface Write {
  chunk: Buffer | string;
  encoding: BufferEncoding;
}

async function writeEach(socket: TLSSocket, writes: Write[]): Promise<void> {
  const write = promisify(socket._write.bind(socket));
  for (const { chunk, encoding } of writes) {
    const bytes = typeof chunk === 'string' ? Buffer.from(chunk, encoding) : chunk;
    for (let at = 0; at < bytes.length; at += PIECE_BYTES) {
      await write(bytes.subarray(at, at + PIECE_BYTES), 'buffer' as BufferEncoding);
    }
  }
}
