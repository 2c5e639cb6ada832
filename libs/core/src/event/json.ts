import { isUtf8 } from 'node:buffer';
import { Unreadable } from './invalid-event.js';
import { isSpace, jsonMembers, skipSpace, valueAt, type Member } from './json-members.js';

const MAX_EVENT_DEPTH = 1000;

const BYTE_ORDER_MARK = [0xef, 0xbb, 0xbf];
const FIRST_OF_NULL = 'n'.charCodeAt(0);

/** Without a byte-order mark, or white space at either end. */
export function trimmed(bytes: Buffer): Buffer {
  const hasMark = BYTE_ORDER_MARK.every((byte, index) => bytes[index] === byte);
  const start = skipSpace(bytes, hasMark ? BYTE_ORDER_MARK.length : 0);
  let end = bytes.length;
  while (end > start && isSpace(bytes[end - 1])) end--;
  return end - start === bytes.length ? bytes : bytes.subarray(start, end);
}

/** A JSON value that is kept as its bytes, so that any part of it can be passed on exactly as it was written. */
export class Json {
  private constructor(
    readonly bytes: Buffer,
    private scanned?: Member[],
    /** True if this JSON was written as text inside a JSON string. */
    readonly wasQuoted = false,
  ) {}

  /** @throws Unreadable, whose reason starts with `what`. */
  static read(written: Buffer, what: string): Json {
    if (!isUtf8(written)) throw Unreadable.because(`${what} is not valid UTF-8`);
    const bytes = trimmed(written);
    const found = jsonMembers(bytes);
    if (!found) throw Unreadable.because(`${what} is ${whyNotJson(bytes)}`);
    if (found.depth > MAX_EVENT_DEPTH) {
      throw Unreadable.because(`${what} nests ${found.depth} deep, over the limit of ${MAX_EVENT_DEPTH}`);
    }
    return new Json(bytes, found.members);
  }

  static of(value: string | null): Json {
    return new Json(Buffer.from(JSON.stringify(value)));
  }

  get kind(): 'object' | 'array' | 'string' | 'other' {
    const first = String.fromCharCode(this.bytes[0] ?? 0);
    return ({ '{': 'object', '[': 'array', '"': 'string' } as const)[first] ?? 'other';
  }

  get isContainer(): boolean {
    return this.kind === 'object' || this.kind === 'array';
  }

  get isNull(): boolean {
    return this.bytes[0] === FIRST_OF_NULL;
  }

  /** An object's members, or an array's items, named by their index. */
  get members(): Member[] {
    return (this.scanned ??= jsonMembers(this.bytes)?.members ?? []);
  }

  get value(): unknown {
    return valueAt(this.bytes, { start: 0, end: this.bytes.length });
  }

  has(name: string): boolean {
    return this.members.some((member) => member.name === name);
  }

  /** @throws Unreadable if the name is given twice, since readers differ on which one counts. */
  member(name: string): Json | undefined {
    let found: Member | undefined;
    for (const member of this.members) {
      if (member.name !== name) continue;
      if (found) throw Unreadable.inField(name, 'is given twice');
      found = member;
    }
    return found && this.at(found);
  }

  /** The value of one of its `members`. */
  at({ start, end }: Member): Json {
    return new Json(this.bytes.subarray(start, end));
  }

  /** The object or array that a string holds as text. Anything else stays as it is. */
  unquoted(): Json {
    const text = this.kind === 'string' ? trimmed(Buffer.from(this.value as string)) : undefined;
    if (!text || !new Json(text).isContainer || !jsonMembers(text)) return this;
    return new Json(text, Json.read(text, 'the payload').members, true);
  }
}

export function whyNotJson(bytes: Buffer): string {
  try {
    JSON.parse(bytes.toString());
    return 'not valid JSON';
  } catch (error) {
    // From its first double quote on, the parser's message is a piece of the payload.
    const cause = (error as Error).message.replace(/,? ?(\.\.\.)?".*/s, '');
    return `not valid JSON${cause && `: ${cause}`}`;
  }
}
