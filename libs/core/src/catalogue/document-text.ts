// Documents as JSON or YAML text. A number that a double would change is held as a string of a NUL and its digits,
// which no document may have of its own, and is written as a number again.
import type { ScalarTag } from 'yaml';
import { spend, type Steps } from '../work/steps.js';

export type Tree = Record<string, unknown>;

/** Says what is wrong with a document, for its author. */
export class DocumentFault extends Error {}

const MARK = '\0';
const MARK_IN_JSON = '"\\u0000';
export const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
export const JSON_NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/;
const HAS_NUL = 'it holds a NUL character';
const MOST_ALIASES = 10_000;
/** YAML is slow to write, so each member down to this depth is written in a step of its own. */
const DEPTH_OF_STEPS = 3;
const STEPS_PER_CHARACTER = 50;

export function isTree(value: unknown): value is Tree {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** The digits, if this stands for a number that a double would change. */
export function digitsOf(value: unknown): string | undefined {
  return typeof value === 'string' && value.startsWith(MARK) ? value.slice(MARK.length) : undefined;
}

function isChangedByDouble(digits: string): boolean {
  return String(Number(digits)) !== digits;
}

/** @throws SyntaxError if it is not JSON. */
export function readJson(json: string): unknown {
  const plain: unknown = JSON.parse(json);
  const marked = json.replace(STRING_OR_NUMBER, (token) => {
    if (token.startsWith(MARK_IN_JSON)) throw new DocumentFault(HAS_NUL);
    return !token.startsWith('"') && isChangedByDouble(token) ? `${MARK_IN_JSON}${token}"` : token;
  });
  return marked === json ? plain : JSON.parse(marked);
}

export function writeJson(value: unknown, indent = 0): string {
  return JSON.stringify(value, null, indent).replace(STRING_OR_NUMBER, (token) =>
    token.startsWith(MARK_IN_JSON) ? token.slice(MARK_IN_JSON.length, -1) : token,
  );
}

/** Reads JSON, or else YAML, which takes far longer. */
export async function readDocument(bytes: Uint8Array, mostYamlBytes = Infinity): Promise<unknown> {
  const text = new TextDecoder().decode(bytes);
  try {
    return readJson(text);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    if (bytes.length <= mostYamlBytes) return readYaml(text);
    throw new DocumentFault(
      `it is not JSON (${error.message}), and YAML may have ${mostYamlBytes / 1024} KiB; hookline event-types import takes more`,
    );
  }
}

async function readYaml(text: string): Promise<unknown> {
  const { parseDocument, visit } = await import('yaml');
  // The core schema, whatever version the text names, so that a date stays text.
  const document = parseDocument(text, { merge: true, schema: 'core', resolveKnownTags: false });
  const [error] = document.errors;
  if (error) throw new DocumentFault(`it is not JSON or YAML: ${error.message.replace(/:\n[^]*/, '')}`);
  visit(document, {
    Scalar(place, node) {
      const { value, source = '' } = node;
      if (typeof value === 'string' && value.startsWith(MARK)) throw new DocumentFault(HAS_NUL);
      if (typeof value !== 'number') return;
      if (place === 'key') node.value = source;
      else if (JSON_NUMBER.test(source) && isChangedByDouble(source)) node.value = MARK + source;
      else if (!Number.isFinite(value)) {
        throw new DocumentFault(`it has ${source}, which JSON has no number for`);
      }
    },
  });
  try {
    // The copy gives each alias a value of its own, and fails for an alias that contains itself.
    return JSON.parse(JSON.stringify(document.toJS({ maxAliasCount: MOST_ALIASES })));
  } catch (error) {
    throw new DocumentFault(
      `its aliases cannot be expanded: ${(error as Error).message.replace(/\n[^]*/, '')}`,
    );
  }
}

class Digits {
  constructor(readonly text: string) {}
}

const DIGITS_TAG: ScalarTag = {
  tag: 'tag:yaml.org,2002:float',
  default: true,
  identify: (value) => value instanceof Digits,
  resolve: (text) => new Digits(text),
  stringify: ({ value }) => (value as Digits).text,
};

/** Gives a function that writes a value as YAML. Text of several lines is quoted, unless `blockQuote` says otherwise. */
export async function yamlWriter(blockQuote: 'literal' | false = false): Promise<(value: unknown) => string> {
  const { stringify } = await import('yaml');
  return (value) =>
    stringify(
      value,
      (_name, member: unknown) => {
        const digits = digitsOf(member);
        return digits === undefined ? member : new Digits(digits);
      },
      // Many readers still take `on` or a date for something other than text.
      {
        customTags: [DIGITS_TAG],
        compat: 'yaml-1.1',
        aliasDuplicateObjects: false,
        lineWidth: 0,
        blockQuote,
      },
    );
}

/** The work of writing a document as YAML. */
export async function yamlWriting(document: Tree): Promise<Steps<string>> {
  const write = await yamlWriter();

  function* membersOf(tree: Tree, depth: number): Steps<string> {
    let text = '';
    for (const [name, member] of Object.entries(tree)) {
      const isSplit = depth + 1 < DEPTH_OF_STEPS && isTree(member) && Object.keys(member).length > 0;
      const lines = isSplit ? write({ [name]: null }).replace(/ null\n$/, '\n') : write({ [name]: member });
      text += lines.replace(/[^\n]+/g, (line) => '  '.repeat(depth) + line);
      if (spend(lines.length * STEPS_PER_CHARACTER)) yield;
      if (isSplit) text += yield* membersOf(member, depth + 1);
    }
    return text;
  }
  return membersOf(document, 0);
}
