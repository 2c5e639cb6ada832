import { InvalidEvent } from './invalid-event.js';
import { jsonMembers } from './json-members.js';
import { trimmed, whyNotJson } from './json.js';

export const MAX_BATCH = { events: 10_000, bytes: 8 * 1024 * 1024 };

export interface WrittenEvent {
  bytes: Buffer;
  /** In JSON Lines. */
  line?: number;
}

/**
 * Splits a JSON array or JSON Lines into its events, keeping their bytes. Undefined if it is neither, and so is meant
 * as one event. It stops soon after `most`.
 */
export function splitBatch(
  written: Buffer,
  { isLines, most = Infinity }: { isLines: boolean; most?: number },
): WrittenEvent[] | InvalidEvent | undefined {
  const bytes = trimmed(written);
  if (bytes.toString('latin1', 0, 1) === '[') {
    const items = jsonMembers(bytes, most)?.members.map(({ start, end }) => ({
      bytes: bytes.subarray(start, end),
    }));
    return items ?? new InvalidEvent(`the array is ${whyNotJson(bytes)}`);
  }
  if (!isLines && (!bytes.includes('\n') || jsonMembers(bytes))) return undefined;
  const lines = linesOf(written, most);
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
  return json.toString('latin1', 0, 1) === '{' && jsonMembers(json) !== undefined;
}

function linesOf(written: Buffer, most: number): WrittenEvent[] {
  const lines: WrittenEvent[] = [];
  for (let start = 0, line = 1; start < written.length && lines.length <= most; line++) {
    const next = written.indexOf('\n', start) + 1 || written.length;
    // An empty line is skipped without making a buffer for it, since a body can hold millions of them.
    const bytes =
      next - start > 1 || written[start] !== 0x0a ? trimmed(written.subarray(start, next)) : undefined;
    if (bytes?.length) lines.push({ bytes, line });
    start = next;
  }
  return lines;
}
