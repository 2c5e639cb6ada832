import type { Dispatcher } from 'undici';
import type { Answer } from '#core';
import type { Connection } from './connection.js';
import type { ConnectionPool } from './connection-pool.js';
import { Excerpt } from './excerpt.js';
import { certificateHangUp, failedAnswer, isHangUp, isTlsAlert, SendFailure, tlsFailure } from './failure.js';
import { ResponseHead } from './response-head.js';
import type { Origin } from './target.js';

/** Up to here, reading a body to its end is cheaper than opening another connection. */
const MAX_BODY_BYTES_READ = 64 * 1024;

type Controller = Dispatcher.DispatchController;

/** One request and its answer, under one deadline. */
export class Attempt implements Dispatcher.DispatchHandler {
  private connection: Connection;
  private readonly head = new ResponseHead();
  private readonly excerpt = new Excerpt();
  private status: number | null = null;
  private retryAfter: string | null = null;
  private headers: Answer['headers'];
  private deadline: NodeJS.Timeout | undefined;
  private finished = false;

  constructor(
    private readonly pool: ConnectionPool,
    private readonly origin: Origin,
    private readonly request: Dispatcher.DispatchOptions,
    private readonly onAnswer: (answer: Answer) => void,
  ) {
    this.connection = pool.take(origin);
  }

  start(timeoutMs: number): void {
    this.deadline = setTimeout(() => {
      const message = `The attempt timed out after ${timeoutMs} ms while ${this.connection.stage}.`;
      this.abandon(new SendFailure('timeout', message));
    }, timeoutMs);
    this.connection.dispatch(this.request, this);
  }

  onRequestStart(): void {
    this.connection.responseHead = this.head;
  }

  onResponseStart(
    _controller: Controller,
    status: number,
    headers: Record<string, string | string[] | undefined>,
  ): void {
    if (status < 200) return;
    const retryAfter = headers['retry-after'];
    this.status = status;
    this.headers = headers;
    this.retryAfter = (Array.isArray(retryAfter) ? retryAfter[0] : retryAfter) ?? null;
  }

  onResponseData(_controller: Controller, chunk: Buffer): void {
    this.excerpt.add(chunk);
    if (this.excerpt.bodyBytes > MAX_BODY_BYTES_READ) this.abandon();
  }

  onResponseEnd(): void {
    if (!this.connection.isWriting) this.complete({ reuse: true });
    // A receiver may say yes first and read the body afterwards, so hanging up now would lose it.
    else if (this.status !== null && this.status < 300) {
      this.connection.whenWritten((written) => this.complete({ reuse: written }));
    } else this.complete({ reuse: false });
  }

  onResponseError(_controller: Controller | undefined, error: Error): void {
    if (this.finished) return;
    const { isReused, wasAskedForCertificate } = this.connection;
    const hungUp = !this.head.started && (isHangUp(error) || isTlsAlert(error));
    // The receiver closed an idle socket just as we used it. The next one is new, so this happens only once.
    if (hungUp && isReused && !this.pool.isClosed) this.resend();
    // In TLS 1.3 a client certificate is judged after our side of the handshake is done.
    else if (isTlsAlert(error)) this.abandon(tlsFailure(this.origin.host, error));
    else if (hungUp && !isReused && wasAskedForCertificate) this.abandon(certificateHangUp(this.origin));
    else this.abandon(error);
  }

  private resend(): void {
    this.pool.discard(this.connection);
    this.connection = this.pool.open(this.origin);
    this.connection.dispatch(this.request, this);
  }

  private complete({ reuse }: { reuse: boolean }): void {
    if (this.finished) return;
    this.finish(this.answerWith(this.status, this.excerpt.truncated));
    if (reuse) this.pool.release(this.connection);
    else this.pool.discard(this.connection);
  }

  /** Hangs up before the answer's end. A status that has arrived stands. */
  private abandon(cause?: Error): void {
    if (this.finished) return;
    const status = this.status ?? this.head.finalStatus;
    this.finish(status === null ? failedAnswer(cause) : this.answerWith(status, true));
    this.pool.discard(this.connection);
  }

  private answerWith(status: number | null, truncated: boolean): Answer {
    const { retryAfter, headers, excerpt } = this;
    return { status, failure: null, error: null, retryAfter, headers, excerpt: excerpt.bytes, truncated };
  }

  private finish(answer: Answer): void {
    this.finished = true;
    clearTimeout(this.deadline);
    this.onAnswer(answer);
  }
}
