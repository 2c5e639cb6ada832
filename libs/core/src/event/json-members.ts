const byteOf = (character: string): number => character.charCodeAt(0);
const QUOTE = byteOf('"');
const BACKSLASH = byteOf('\\');
const COMMA = byteOf(',');
const COLON = byteOf(':');
const OPEN_BRACE = byteOf('{');
const CLOSE_BRACE = byteOf('}');
const OPEN_BRACKET = byteOf('[');
const CLOSE_BRACKET = byteOf(']');
const SPACE = byteOf(' ');

const WHITE_SPACE = /[ \t\r\n]*/y;
const ESCAPE = /\\(?:["\\/bfnrt]|u[\da-fA-F]{4})/y;
const NUMBER_OR_WORD = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null/y;

/** What a function that gives the next position gives when the text is not as it expects. */
const INVALID = -1;

export interface Member {
  name: string;
  /** Where its value stands in the bytes. */
  start: number;
  end: number;
}

export interface JsonMembers {
  /** In order, repeats included. */
  members: Member[];
  /** How deep objects and arrays nest, counting the object itself. */
  depth: number;
}

/**
 * Checks that `json` is a JSON object and finds its members, without building any value. Parsing would cost
 * more than the rest of accepting an event, and only the bytes of its data are wanted. Undefined if it is not.
 */
export function jsonMembers(json: Buffer): JsonMembers | undefined {
  // One character for each byte, so positions in the text are positions in the bytes.
  const text = json.toString('latin1');
  const found: JsonMembers = { members: [], depth: 0 };
  const closers: number[] = [];
  let member = { name: '', start: 0, end: 0 };
  let at = skipSpace(text, 0);
  if (text.charCodeAt(at) !== OPEN_BRACE) return undefined;

  // Each turn reads one item of an object or array: its name if it has one, and its value or the start of it.
  for (;;) {
    if (closers.at(-1) === CLOSE_BRACE) {
      const start = at;
      const end = skipString(text, at);
      at = skipSpace(text, end);
      if (text.charCodeAt(at) !== COLON) return undefined;
      at = skipSpace(text, at + 1);
      if (closers.length === 1) {
        found.members.push((member = { name: valueAt(json, { start, end }) as string, start: at, end: at }));
      }
    }

    const first = text.charCodeAt(at);
    if (first === OPEN_BRACE || first === OPEN_BRACKET) {
      const closer = first === OPEN_BRACE ? CLOSE_BRACE : CLOSE_BRACKET;
      found.depth = Math.max(found.depth, closers.push(closer));
      at = skipSpace(text, at + 1);
      if (text.charCodeAt(at) !== closer) continue;
    } else {
      at = first === QUOTE ? skipString(text, at) : skip(NUMBER_OR_WORD, text, at);
    }

    for (;;) {
      if (closers.length === 1) member.end = at;
      at = skipSpace(text, at);
      if (closers.length === 0) return at === text.length ? found : undefined;
      if (text.charCodeAt(at) !== closers.at(-1)) break;
      closers.pop();
      at++;
    }
    if (text.charCodeAt(at) !== COMMA) return undefined;
    at = skipSpace(text, at + 1);
  }
}

/** The value of a member. A string with no escape in it needs no parser. */
export function valueAt(json: Buffer, { start, end }: Pick<Member, 'start' | 'end'>): unknown {
  const text = json.toString('utf8', start, end);
  return text.startsWith('"') && !text.includes('\\') ? text.slice(1, -1) : JSON.parse(text);
}

function skip(pattern: RegExp, text: string, at: number): number {
  pattern.lastIndex = at;
  return pattern.test(text) ? pattern.lastIndex : INVALID;
}

function skipSpace(text: string, at: number): number {
  return text.charCodeAt(at) <= SPACE ? skip(WHITE_SPACE, text, at) : at;
}

function skipString(text: string, start: number): number {
  if (text.charCodeAt(start) !== QUOTE) return INVALID;
  let at = start + 1;
  // Control characters, the end of the text and a bad escape all end the loop.
  for (let code = text.charCodeAt(at); code >= SPACE; code = text.charCodeAt(at)) {
    if (code === QUOTE) return at + 1;
    at = code === BACKSLASH ? skip(ESCAPE, text, at) : at + 1;
  }
  return INVALID;
}
