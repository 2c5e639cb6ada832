// undici has no options for its parser, so this file uses its private parts, and its version is pinned.
import { createRequire } from 'node:module';
import type { Socket } from 'node:net';
import { errors } from 'undici';

interface Parser {
  ptr: number;
  llhttp: { llhttp_set_lenient_headers(ptr: number, enabled: 1): void };
  execute(chunk: Buffer): void;
  onHeadersComplete(status: number, upgrade: boolean, shouldKeepAlive: boolean): number;
}

const { kParser } = createRequire(import.meta.url)('undici/lib/core/symbols.js') as { kParser: symbol };

const CONTINUE = 100;
const PROCESSING = 102;
const STOP_PARSING = -1;

/**
 * Lets the parser of a socket that undici has just been given accept control bytes and folded lines in headers, and
 * an unasked 100 Continue. If it refuses an answer all the same and `takeOver` returns true, the parser is stopped
 * for good and the socket stays open, so that the rest of the answer can be read another way.
 */
export function relaxParser(socket: Socket, takeOver: () => boolean): void {
  const parser = (socket as Socket & Partial<Record<symbol, Parser>>)[kParser];
  // undici makes no parser for a socket that has closed already.
  if (!parser) return;
  parser.llhttp.llhttp_set_lenient_headers(parser.ptr, 1);

  // undici hangs up on a 100, but skips any other interim answer.
  const onHeadersComplete = parser.onHeadersComplete.bind(parser);
  parser.onHeadersComplete = (status, upgrade, shouldKeepAlive) =>
    onHeadersComplete(status === CONTINUE ? PROCESSING : status, upgrade, shouldKeepAlive);

  const destroy = socket.destroy.bind(socket);
  socket.destroy = (error) => {
    if (!isRefusalToParse(error) || socket.readableEnded || !takeOver()) return destroy(error);
    parser.execute = () => undefined;
    parser.onHeadersComplete = () => STOP_PARSING;
    return socket;
  };
}

function isRefusalToParse(error: Error | undefined): boolean {
  return (
    error instanceof errors.HTTPParserError ||
    error instanceof errors.HeadersOverflowError ||
    // undici reports any parser error this way once it has seen a Content-Length.
    error instanceof errors.ResponseContentLengthMismatchError
  );
}
