import { spend, type Steps } from '../work/steps.js';
import { InvalidEvent } from './invalid-event.js';
import { endOfValue, skipSpace } from './json-members.js';
import { trimmed, whyNotJson } from './json.js';

export const MAX_BATCH = { events: 10_000, bytes: 8 * 1024 * 1024 };

/** The parser says best what is wrong with some JSON, but it cannot pause. */
const MOST_BYTES_PARSED = 256 * 1024;
const STEPS_PER_PIECE = 20;

export interface WrittenEvent {
  bytes: Buffer;
  /** In JSON Lines. */
  line?: number;
}

/**
 * Splits a JSON array or JSON Lines into its events, keeping their bytes. Undefined if it is neither, and so is meant
 * as one event. It stops soon after `most`.
 */
export function* splitBatch(
  written: Buffer,
  { isLines, most = Infinity }: { isLines: boolean; most?: number },
): Steps<WrittenEvent[] | InvalidEvent | undefined> {
  const bytes = trimmed(written);
  if (characterAt(bytes, 0) === '[') return yield* itemsOf(bytes, most);
  if (!isLines && (!bytes.includes('\n') || isJson(bytes))) return undefined;
  const lines = yield* linesOf(written, most);
  return isLines || areJsonLines(lines.slice(0, 2).map((line) => line.bytes)) ? lines : undefined;
}

/**
 * Tells JSON Lines, whose first line may be invalid, from one broken multi-line document. The inner lines of such a
 * document could look like events, but its first line ends in an opening bracket, a comma or a colon.
 */
export function areJsonLines(lines: Buffer[]): boolean {
  const isLeftOpen = /[[{,:]$/.test(lines[0]?.subarray(-1).toString() ?? '');
  return !isLeftOpen && lines.some(isJsonObject);
}

export function isJsonObject(json: Buffer): boolean {
  return characterAt(json, 0) === '{' && isJson(json);
}

function isJson(bytes: Buffer): boolean {
  return endOfValue(bytes, 0) === bytes.length;
}

function characterAt(bytes: Buffer, at: number): string {
  return String.fromCharCode(bytes[at] ?? 0);
}

function* itemsOf(array: Buffer, most: number): Steps<WrittenEvent[] | InvalidEvent> {
  const items: WrittenEvent[] = [];
  const isLast = (at: number): boolean => at === array.length - 1 && characterAt(array, at) === ']';
  let start = skipSpace(array, 1);
  if (isLast(start)) return items;
  for (let end = endOfValue(array, start); end !== undefined; end = endOfValue(array, start)) {
    if (!isLast(end) && characterAt(array, end) !== ',') break;
    items.push({ bytes: trimmed(array.subarray(start, end)) });
    if (isLast(end) || items.length > most) return items;
    if (spend(STEPS_PER_PIECE + (end - start) / 4)) yield;
    start = end + 1;
  }
  const fault =
    array.length > MOST_BYTES_PARSED ? `not valid JSON at item ${items.length + 1}` : whyNotJson(array);
  return new InvalidEvent(`the array is ${fault}`);
}

function* linesOf(written: Buffer, most: number): Steps<WrittenEvent[]> {
  const lines: WrittenEvent[] = [];
  for (let start = 0, line = 1; start < written.length && lines.length <= most; line++) {
    const next = written.indexOf('\n', start) + 1 || written.length;
    // An empty line is skipped without making a buffer for it, since a body can hold millions of them.
    const bytes =
      next - start > 1 || written[start] !== 0x0a ? trimmed(written.subarray(start, next)) : undefined;
    if (bytes?.length) lines.push({ bytes, line });
    if (spend(bytes ? STEPS_PER_PIECE : STEPS_PER_PIECE / 4)) yield;
    start = next;
  }
  return lines;
}
