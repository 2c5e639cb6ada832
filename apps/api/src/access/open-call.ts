import type { Socket } from 'node:net';
import { MINUTE } from '#core';
import type { Place } from './call-queue.js';

/** What an open call holds besides its body and its answer. */
export const BYTES_PER_CALL = 8 * 1024;

/**
 * Checking a body and presenting an answer take the processor from everyone. So a call keeps its place after it has
 * ended, for a time that follows from their sizes. A time under `shortest`, as an ordinary call's is, is skipped.
 */
const REST_MS = { perKibOfBody: 4, perEntryOfBody: 0.125, perKibOfAnswer: 1, shortest: 20 };

const TIME_TO_READ_ANSWER_MS = MINUTE;
const COMMA = ','.charCodeAt(0);

/** A tenant's call, from its headers until it has been carried out and its caller has read the answer or left. */
export class OpenCall {
  private phase: 'reading' | 'working' | 'answering' = 'reading';
  private isCallerDone = false;
  private bodyBytes = 0;
  private restMs = 0;
  private readDeadline: NodeJS.Timeout | undefined;

  /** A place that is counted in bytes is resized as the call goes on. Any other is kept for `restMs` afterwards. */
  constructor(
    private readonly place: Place,
    private readonly isCountedInBytes: boolean,
    private readonly socket: Pick<Socket, 'destroy'>,
  ) {}

  onRead(body: unknown): void {
    this.phase = 'working';
    if (!Buffer.isBuffer(body)) return;
    this.bodyBytes = body.length;
    if (this.isCountedInBytes) this.place.resize(BYTES_PER_CALL + body.length);
    else this.restMs += (body.length / 1024) * REST_MS.perKibOfBody + commasIn(body) * REST_MS.perEntryOfBody;
  }

  onAnswer(answer: unknown): void {
    this.phase = 'answering';
    const bytes = typeof answer === 'string' || Buffer.isBuffer(answer) ? answer.length : 0;
    if (this.isCountedInBytes) this.place.resize(BYTES_PER_CALL + this.bodyBytes + bytes);
    else this.restMs += (bytes / 1024) * REST_MS.perKibOfAnswer;
    if (this.isCallerDone) this.end();
    else this.readDeadline ??= setTimeout(() => this.socket.destroy(), TIME_TO_READ_ANSWER_MS);
  }

  onCallerDone(): void {
    this.isCallerDone = true;
    clearTimeout(this.readDeadline);
    if (this.phase !== 'working') this.end();
  }

  private end(): void {
    if (this.restMs < REST_MS.shortest) this.place.leave();
    else setTimeout(() => this.place.leave(), this.restMs).unref();
  }
}

/** Nearly the number of entries in a JSON text, found without parsing it. */
function commasIn(body: Buffer): number {
  return body.reduce((commas, byte) => commas + Number(byte === COMMA), 0);
}
