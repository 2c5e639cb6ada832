import type { Dispatcher } from 'undici';
import type { Answer } from '#core';
import type { Connection, ResponseListener, TenantUse } from '../connections/connection.js';
import type { ConnectionPool } from '../connections/connection-pool.js';
import { Excerpt } from './excerpt.js';
import {
  SendFailure,
  certificateHangUp,
  failedAnswer,
  headersTooLarge,
  isHangUp,
  isTlsAlert,
  timedOut,
  tlsFailure,
} from '../failure.js';
import { LenientReader, MAX_HEAD_BYTES } from './lenient-reader.js';
import type { Origin } from '../target.js';

/** Up to here, reading a body to its end is cheaper than opening another connection. */
const MAX_BODY_BYTES_READ = 64 * 1024;

/** Whatever its framing, an answer is read no further. Each read from the socket is a piece, as is each chunk. */
const MOST_READ = { bytes: 512 * 1024, pieces: 1024 };

/** Headers are held until they end, so only a few of a tenant's answers at once may have more than `bytes` of them. */
const LONG_HEADS = { bytes: 16 * 1024, perTenant: 16 };

type Controller = Dispatcher.DispatchController;
type Headers = NonNullable<Answer['headers']>;

/** As much of a response as has been read. */
interface Response {
  status: number | null;
  headers: Headers | undefined;
  excerpt: Excerpt;
}

/** One request and its answer, under one deadline. */
export class RoundTrip implements Dispatcher.DispatchHandler, ResponseListener {
  private connection: Connection;
  private response: Response;
  /** What has arrived before undici found a body in it, in case it has to be read again. */
  private firstBytes: Buffer | undefined;
  /** Reads the answer if undici's parser has refused it. */
  private lenientReader: LenientReader | undefined;
  private deadline: NodeJS.Timeout | undefined;
  /** One signal can serve many requests. */
  private stopListening: (() => void) | undefined;
  private readonly read = { bytes: 0, pieces: 0 };
  private hasLongHead = false;
  private finished = false;

  constructor(
    private readonly pool: ConnectionPool,
    private readonly origin: Origin,
    private readonly user: TenantUse,
    private readonly request: Dispatcher.DispatchOptions,
    keepsBody: boolean,
    private readonly onAnswer: (answer: Answer) => void,
  ) {
    const excerpt = new Excerpt(keepsBody ? MAX_BODY_BYTES_READ : undefined);
    this.response = { status: null, headers: undefined, excerpt };
    this.connection = pool.take(origin, user);
  }

  start(timeoutMs: number, signal?: AbortSignal): void {
    this.deadline = setTimeout(() => this.abandon(timedOut(timeoutMs, this.connection.stage)), timeoutMs);
    const onAbort = (): void =>
      this.abandon(new SendFailure('connection.caller_left', 'The caller left before the answer came.'));
    signal?.addEventListener('abort', onAbort);
    if (signal) this.stopListening = () => signal.removeEventListener('abort', onAbort);
    if (signal?.aborted) onAbort();
    else this.connection.dispatch(this.request, this);
  }

  onRequestStart(): void {
    this.connection.listener = this;
  }

  onBytes(chunk: Buffer): void {
    if (this.finished) return;
    this.read.bytes += chunk.length;
    if (this.lenientReader) this.readLeniently(this.lenientReader, chunk);
    else if (!this.firstBytes) this.firstBytes = chunk;
    else if (this.firstBytes.length > MAX_HEAD_BYTES) this.abandon(headersTooLarge());
    else if (this.response.excerpt.bodyBytes === 0) this.firstBytes = Buffer.concat([this.firstBytes, chunk]);
    this.countPiece();
    if (this.read.bytes > LONG_HEADS.bytes) queueMicrotask(() => this.countLongHead());
  }

  onParserRefusal(): boolean {
    if (this.lenientReader) return true;
    if (!this.firstBytes || this.response.excerpt.bodyBytes > 0) return false;
    this.response = this.lenientReader = new LenientReader();
    this.readLeniently(this.lenientReader, this.firstBytes);
    return true;
  }

  onResponseStart(_controller: Controller, status: number, headers: Headers): void {
    if (status < 200) return;
    this.response.status = status;
    this.response.headers = headers;
  }

  onResponseData(_controller: Controller, chunk: Buffer): void {
    if (this.finished) return;
    const { excerpt } = this.response;
    excerpt.add(chunk);
    if (excerpt.bodyBytes > MAX_BODY_BYTES_READ) this.abandon();
    else this.countPiece();
  }

  onResponseEnd(): void {
    this.end({ isWhole: true, reuse: hasCertainEnd(this.response) });
  }

  onResponseError(_controller: Controller | undefined, error: Error): void {
    if (this.finished) return;
    const { isReused, wasAskedForCertificate } = this.connection;
    const hungUp = !this.firstBytes && (isHangUp(error) || isTlsAlert(error));
    // The receiver closed an idle socket just as we used it. The next one is new, so this happens only once.
    if (hungUp && isReused && !this.pool.isClosed) this.resend();
    // In TLS 1.3 a client certificate is judged after our side of the handshake is done.
    else if (isTlsAlert(error)) this.abandon(tlsFailure(this.origin.host, error));
    else if (hungUp && !isReused && wasAskedForCertificate) this.abandon(certificateHangUp(this.origin));
    else if (this.lenientReader?.isWhole && isHangUp(error)) this.finish({ isWhole: true, reuse: false });
    else this.abandon(error);
  }

  private countPiece(): void {
    const { read } = this;
    if (++read.pieces > MOST_READ.pieces || read.bytes > MOST_READ.bytes) this.abandon(headersTooLarge());
  }

  /** It runs once the bytes are parsed, when it is known how many of them were the body. */
  private countLongHead(): void {
    const headBytes = this.read.bytes - this.response.excerpt.bodyBytes;
    if (this.finished || this.hasLongHead || headBytes <= LONG_HEADS.bytes) return;
    this.hasLongHead = true;
    if (++this.user.longHeads > LONG_HEADS.perTenant) this.abandon(headersTooLarge());
  }

  private resend(): void {
    this.pool.discard(this.connection);
    this.connection = this.pool.open(this.origin, this.user);
    this.connection.dispatch(this.request, this);
  }

  private readLeniently(reader: LenientReader, bytes: Buffer): void {
    if (reader.isDone) return;
    reader.add(bytes);
    this.endIfDone(reader);
  }

  private endIfDone({ failure, isDone, isWhole }: LenientReader): void {
    if (failure) this.abandon(failure);
    else if (isDone) this.end({ isWhole, reuse: false });
  }

  private end({ isWhole, reuse }: { isWhole: boolean; reuse: boolean }): void {
    const { status } = this.response;
    if (!this.connection.isWriting) this.finish({ isWhole, reuse });
    // A receiver may answer 2xx before it has read the body, so hanging up now could lose the body.
    else if (status !== null && status < 300) {
      this.connection.whenWritten((written) => this.finish({ isWhole, reuse: reuse && written }));
    } else this.finish({ isWhole, reuse: false });
  }

  /** Hangs up before the answer's end. If a status has arrived, it still counts as the answer. */
  private abandon(cause?: Error): void {
    // undici reports a status only with all its headers, which may have stalled or been cut off.
    if (this.response.status === null && this.firstBytes && !this.lenientReader) {
      const reader = new LenientReader();
      reader.add(this.firstBytes);
      this.response = reader;
    }
    this.finish({ isWhole: false, reuse: false, cause });
  }

  private finish({ isWhole, reuse, cause }: { isWhole: boolean; reuse: boolean; cause?: Error }): void {
    if (this.finished) return;
    this.finished = true;
    clearTimeout(this.deadline);
    this.stopListening?.();
    if (this.hasLongHead) this.user.longHeads--;
    this.onAnswer(this.response.status === null ? failedAnswer(cause) : answerOf(this.response, isWhole));
    if (reuse && !this.lenientReader) this.pool.release(this.connection);
    else this.pool.discard(this.connection);
  }
}

function answerOf({ status, headers, excerpt }: Response, isWhole: boolean): Answer {
  const retryAfter = headers?.['retry-after'] ?? null;
  const truncated = !isWhole || excerpt.truncated;
  return { status, failure: null, retryAfter, headers, excerpt: excerpt.bytes, truncated };
}

/** A connection is reused only if the answer has certainly ended, or its rest would be read as the next answer. */
function hasCertainEnd({ status, headers = {} }: Response): boolean {
  const length = headers['content-length'];
  const isChunked = headers['transfer-encoding'] !== undefined;
  if (status !== 204 && status !== 304) return isChunked !== (length !== undefined);
  // These have no body, so they must announce none. The parser allows a space after either header's name.
  return !isChunked && Number(length ?? 0) === 0 && !Object.keys(headers).some((name) => name.endsWith(' '));
}
