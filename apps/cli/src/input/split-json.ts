import { jsonMembers } from '#core';
import { Failure } from '../exit-code.js';
import { faultOfJson, linesOf, trimmed } from './bytes.js';

const [QUOTE, BACKSLASH, COMMA, OPEN_BRACKET, CLOSE_BRACKET, OPEN_BRACE, CLOSE_BRACE] =
  Buffer.from('"\\,[]{}');
const UTF_16_MARKS = ['fffe', 'feff'];

/** Where an item stands in the input, counting from 1. */
export type Place = { line: number } | { position: number };

export interface Item {
  place: Place;
  /** Its own bytes. A line of JSON Lines may be anything. */
  json: Buffer;
}

export function describePlace(place: Place): string {
  return 'line' in place ? `line ${place.line}` : `position ${place.position}`;
}

/**
 * Splits one JSON object, a JSON array or JSON Lines into items, and re-encodes none. JSON Lines are given as
 * they arrive. An object or array that is not valid gives nothing, since its items cannot be told apart.
 */
export async function* splitJson(
  chunks: AsyncIterable<Buffer> | Iterable<Buffer>,
): AsyncGenerator<Item, void> {
  const held: Buffer[] = [];
  let first: Item | undefined;
  let isJsonLines = false;
  let line = 0;
  for await (const bytes of linesOf(chunks)) {
    const item = { place: { line: ++line }, json: trimmed(bytes) };
    if (!first && item.json.length > 0) {
      first = item;
      isJsonLines = jsonMembers(item.json) !== undefined;
    }
    if (!isJsonLines) held.push(bytes);
    else if (item.json.length > 0) yield item;
  }
  if (first && !isJsonLines) yield* splitWhole(held, first);
}

function splitWhole(lines: Buffer[], first: Item): Item[] {
  const json = trimmed(Buffer.concat(lines));
  if (UTF_16_MARKS.includes(json.toString('hex', 0, 2))) {
    throw new Failure('The input is UTF-16. Save it as UTF-8.');
  }
  const isArray = json[0] === OPEN_BRACKET;
  const fault = faultOfJson(json);
  if (fault === undefined) return isArray ? elementsOf(json) : [{ place: first.place, json }];

  // JSON Lines whose first line is bad. In a broken document, by contrast, a whole object is indented.
  const opensDocument = isArray || first.json.toString() === '{';
  if (!opensDocument && lines.some((bytes) => bytes[0] === OPEN_BRACE && jsonMembers(bytes))) {
    return lines
      .map((bytes, index) => ({ place: { line: index + 1 }, json: trimmed(bytes) }))
      .filter((item) => item.json.length > 0);
  }
  throw new Failure(
    `The input is not one JSON object, a JSON array or JSON Lines (one object to a line): ${fault}. Nothing was sent.`,
  );
}

/** The array is known to be valid, so it is enough to find the commas between its own elements. */
function elementsOf(array: Buffer): Item[] {
  const elements: Item[] = [];
  let start = 1;
  const endElement = (end: number): void => {
    const json = trimmed(array.subarray(start, end));
    if (json.length > 0) elements.push({ place: { position: elements.length + 1 }, json });
    start = end + 1;
  };

  let depth = 0;
  let isInString = false;
  for (let at = 1; at < array.length - 1; at++) {
    const byte = array[at];
    if (byte === BACKSLASH) at++;
    else if (byte === QUOTE) isInString = !isInString;
    else if (isInString) continue;
    else if (byte === OPEN_BRACE || byte === OPEN_BRACKET) depth++;
    else if (byte === CLOSE_BRACE || byte === CLOSE_BRACKET) depth--;
    else if (byte === COMMA && depth === 0) endElement(at);
  }
  endElement(array.length - 1);
  return elements;
}
