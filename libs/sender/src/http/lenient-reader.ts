import { Excerpt } from './excerpt.js';
import { headersTooLarge, notHttp, type SendFailure } from '../failure.js';

/** These two are curl's limits. They count the interim answers too. */
export const MAX_HEAD_BYTES = 300 * 1024;
const MAX_HEAD_LINES = 5000;

const PROTOCOL = 'HTTP/';
const STATUS_LINE = /^HTTP\/\d(?:\.\d)?\s+([1-9]\d\d)(?!\d)/i;
const NO_BYTES = Buffer.alloc(0);
const LF = 0x0a;

/** `broken` means that no more can be read. What was read before still counts. */
type State = 'status line' | 'headers' | 'chunk size' | 'chunk' | 'body' | 'complete' | 'broken';

/**
 * Reads an answer that undici's parser has refused, as curl would: one with a repeated Content-Length, say, or a
 * space before a colon. Where such an answer ends is uncertain, so its connection must carry no other request.
 */
export class LenientReader {
  /** The final status. Interim (1xx) answers are skipped. */
  status: number | null = null;
  /** Why there is no status, or no end to the headers. */
  failure: SendFailure | undefined;
  readonly excerpt = new Excerpt();

  private state: State = 'status line';
  private fields: [name: string, value: string][] = [];
  private line = '';
  private lineBytes = 0;
  private lineCount = 0;
  /** Of the body, or of its present chunk. It is infinite if the body ends with the connection. */
  private bytesLeft = 0;

  get headers(): Record<string, string | string[]> {
    const headers = new Map<string, string[]>();
    for (const [name, value] of this.fields) {
      if (!headers.get(name)?.push(value)) headers.set(name, [value]);
    }
    return Object.fromEntries(
      [...headers].map(([name, values]) => [name, values.length > 1 ? values : values.join('')]),
    );
  }

  get isInHead(): boolean {
    return this.state === 'status line' || this.state === 'headers';
  }

  /** Whether more bytes would add nothing. */
  get isDone(): boolean {
    return this.state === 'complete' || this.state === 'broken' || this.excerpt.truncated;
  }

  /** Whether the answer would be whole if the connection closed now. */
  get isWhole(): boolean {
    return this.state === 'complete' || (this.state === 'body' && this.bytesLeft === Infinity);
  }

  add(bytes: Buffer): void {
    let rest = this.addHead(bytes);
    while (rest.length > 0 && !this.isDone) {
      rest = this.state === 'chunk size' ? this.addLine(rest) : this.addBody(rest);
    }
  }

  /** Reads no further than the end of the headers, and returns what follows them. */
  addHead(bytes: Buffer): Buffer {
    let rest = bytes;
    while (rest.length > 0 && this.isInHead) rest = this.addLine(rest);
    return rest;
  }

  private addLine(bytes: Buffer): Buffer {
    const end = bytes.indexOf(LF) + 1;
    const length = end || bytes.length;
    this.line += bytes.toString('latin1', 0, length);
    this.lineBytes += length;
    if (this.lineBytes > MAX_HEAD_BYTES || this.lineCount > MAX_HEAD_LINES) this.giveUp(headersTooLarge());
    else if (end > 0) this.endLine();
    else if (this.state === 'status line' && !mayStartAnswer(this.line)) this.giveUp(notHttp());
    return end > 0 ? bytes.subarray(end) : NO_BYTES;
  }

  private endLine(): void {
    const line = this.line.trimEnd();
    this.line = '';
    this.lineCount++;
    if (this.state === 'headers') {
      if (line === '') this.endHead();
      else this.readHeader(line);
    } else if (line === '') return;
    else if (this.state === 'status line') this.readStatusLine(line);
    else this.readChunkSize(line);
  }

  private readStatusLine(line: string): void {
    const status = Number(STATUS_LINE.exec(line)?.[1]);
    this.state = 'headers';
    if (Number.isNaN(status)) this.giveUp(notHttp());
    else if (status >= 200) this.status = status;
  }

  private readHeader(line: string): void {
    const previous = this.fields.at(-1);
    const colon = line.indexOf(':');
    if (previous && /^[ \t]/.test(line)) previous[1] += `${previous[1] && ' '}${line.trim()}`;
    else if (colon > 0) {
      this.fields.push([line.slice(0, colon).trim().toLowerCase(), line.slice(colon + 1).trim()]);
    }
  }

  private endHead(): void {
    const last = (name: string): string | undefined =>
      this.fields.findLast((field) => field[0] === name)?.[1];
    const length = last('content-length');
    if (this.status === null) {
      this.fields = [];
      this.state = 'status line';
    } else if (this.status === 204 || this.status === 304) this.state = 'complete';
    else if (/chunked/i.test(last('transfer-encoding') ?? '')) this.state = 'chunk size';
    else this.expect('body', length === undefined ? Infinity : Number.parseInt(length, 10));
  }

  private readChunkSize(line: string): void {
    this.expect('chunk', Number.parseInt(line, 16));
  }

  private expect(state: 'body' | 'chunk', bytes: number): void {
    this.bytesLeft = bytes;
    if (bytes > 0) this.state = state;
    else this.state = bytes === 0 ? 'complete' : 'broken';
  }

  private addBody(bytes: Buffer): Buffer {
    const length = Math.min(bytes.length, this.bytesLeft);
    this.excerpt.add(bytes.subarray(0, length));
    this.bytesLeft -= length;
    if (this.bytesLeft === 0) this.state = this.state === 'chunk' ? 'chunk size' : 'complete';
    return bytes.subarray(length);
  }

  private giveUp(failure: SendFailure): void {
    this.state = 'broken';
    this.failure = failure;
  }
}

function mayStartAnswer(start: string): boolean {
  return start === '\r' || PROTOCOL.startsWith(start.slice(0, PROTOCOL.length).toUpperCase());
}
