const byteOf = (character: string): number => character.charCodeAt(0);
const QUOTE = byteOf('"');
const BACKSLASH = byteOf('\\');
const COMMA = byteOf(',');
const COLON = byteOf(':');
const OPEN_BRACE = byteOf('{');
const CLOSE_BRACE = byteOf('}');
const OPEN_BRACKET = byteOf('[');
const CLOSE_BRACKET = byteOf(']');
const MINUS = byteOf('-');
const POINT = byteOf('.');
const ZERO = byteOf('0');
const NINE = byteOf('9');
const SPACE = byteOf(' ');

const bytesLike = (pattern: RegExp): Uint8Array =>
  Uint8Array.from({ length: 256 }, (_, byte) => Number(pattern.test(String.fromCharCode(byte))));
const IS_SPACE = bytesLike(/[ \t\r\n]/);
const IS_ESCAPE = bytesLike(/["\\/bfnrt]/);
const IS_HEX = bytesLike(/[\da-f]/i);
const IS_EXPONENT = bytesLike(/e/i);
const IS_SIGN = bytesLike(/[+-]/);

const WORDS = new Map<number | undefined, Buffer>(
  ['true', 'false', 'null'].map((word) => [byteOf(word), Buffer.from(word)]),
);

/** The position that the `skip` functions return for text that is not valid JSON. */
const INVALID = -1;
const NO_CLOSER = 0;

export interface Member {
  name: string;
  /** Where its value stands in the bytes. */
  start: number;
  end: number;
}

interface JsonMembers {
  /** In order, repeats included. */
  members: Member[];
  /** How deep objects and arrays nest, counting the object itself. */
  depth: number;
}

/**
 * Checks that `json` is JSON and finds its members or items, without building any value. Parsing would cost more
 * than the rest of accepting an event, and only the bytes of its data are wanted. Undefined if it is not JSON.
 */
export function jsonMembers(json: Buffer): JsonMembers | undefined {
  const found: JsonMembers = { members: [], depth: 0 };
  return endOfValue(json, 0, found) === json.length ? found : undefined;
}

/** Checks the value at `from`, and gives the position past it and any white space. Undefined if it is not JSON. */
export function endOfValue(json: Buffer, from: number, found?: JsonMembers): number | undefined {
  /** The byte that closes the innermost open object or array, and those of the ones around it. */
  let closer = NO_CLOSER;
  const outer: number[] = [];
  let member = { name: '', start: 0, end: 0 };
  let at = skipSpace(json, from);

  // Each turn reads one item of an object or array: its name if it has one, and its value or the start of it.
  for (;;) {
    if (closer === CLOSE_BRACE) {
      const start = at;
      const end = skipString(json, at);
      at = skipSpace(json, end);
      if (json[at] !== COLON) return undefined;
      at = skipSpace(json, at + 1);
      if (outer.length === 1) {
        found?.members.push((member = { name: valueAt(json, { start, end }) as string, start: at, end: at }));
      }
    } else if (outer.length === 1) {
      found?.members.push((member = { name: String(found.members.length), start: at, end: at }));
    }

    const first = json[at];
    if (first === OPEN_BRACE || first === OPEN_BRACKET) {
      outer.push(closer);
      closer = first === OPEN_BRACE ? CLOSE_BRACE : CLOSE_BRACKET;
      if (found) found.depth = Math.max(found.depth, outer.length);
      at = skipSpace(json, at + 1);
      if (json[at] !== closer) continue;
    } else {
      at = first === QUOTE ? skipString(json, at) : skipNumberOrWord(json, at);
    }

    for (;;) {
      if (outer.length === 1) member.end = at;
      at = skipSpace(json, at);
      if (outer.length === 0) return at === INVALID ? undefined : at;
      if (json[at] !== closer) break;
      closer = outer.pop() ?? NO_CLOSER;
      at++;
    }
    if (json[at] !== COMMA) return undefined;
    at = skipSpace(json, at + 1);
  }
}

/** The value of a member. A string with no escape in it needs no parser. */
export function valueAt(json: Buffer, { start, end }: Pick<Member, 'start' | 'end'>): unknown {
  const text = json.toString('utf8', start, end);
  return text.startsWith('"') && !text.includes('\\') ? text.slice(1, -1) : JSON.parse(text);
}

export function isSpace(byte = 0): boolean {
  return byte <= SPACE && IS_SPACE[byte] === 1;
}

export function skipSpace(json: Buffer, start: number): number {
  let at = start;
  while (at < json.length && isSpace(json[at])) at++;
  return at;
}

function skipString(json: Buffer, start: number): number {
  if (json[start] !== QUOTE) return INVALID;
  for (let at = start + 1; at < json.length; at++) {
    const byte = json[at] ?? 0;
    if (byte === QUOTE) return at + 1;
    if (byte < SPACE) break;
    if (byte !== BACKSLASH) continue;
    const escaped = json[++at] ?? 0;
    if (escaped === byteOf('u') ? !isHex(json, at + 1) : !IS_ESCAPE[escaped]) break;
  }
  return INVALID;
}

function skipNumberOrWord(json: Buffer, start: number): number {
  // A number, which is far more common, is spared the lookup.
  const word = (json[start] ?? 0) > NINE && WORDS.get(json[start]);
  if (word) return word.every((byte, index) => json[start + index] === byte) ? start + word.length : INVALID;
  let at = json[start] === MINUS ? start + 1 : start;
  at = json[at] === ZERO ? at + 1 : skipDigits(json, at);
  if (json[at] === POINT) at = skipDigits(json, at + 1);
  if (IS_EXPONENT[json[at] ?? 0]) at = skipDigits(json, IS_SIGN[json[at + 1] ?? 0] ? at + 2 : at + 1);
  return at;
}

function isHex(json: Buffer, start: number): boolean {
  for (let at = start; at < start + 4; at++) if (!IS_HEX[json[at] ?? 0]) return false;
  return true;
}

/** Skips one or more. */
function skipDigits(json: Buffer, start: number): number {
  let at = start;
  while ((json[at] ?? 0) >= ZERO && (json[at] ?? 0) <= NINE) at++;
  return at > start ? at : INVALID;
}
