import { Budget, areJsonLines, isJsonObject, jsonMembers, splitBatch, trimmed, whyNotJson } from '#core';
import { Failure } from '../client/exit-code.js';

const OPEN_BRACKET = 0x5b;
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
): AsyncGenerator<Item[], void> {
  const held: Buffer[][] = [];
  let first: Item | undefined;
  let isJsonLines = false;
  let linesBefore = 0;
  for await (const lines of linesOf(chunks)) {
    const items = itemsOf(lines, linesBefore);
    linesBefore += lines.length;
    if (!first && items[0]) {
      first = items[0];
      isJsonLines = isJsonObject(first.json);
    }
    if (isJsonLines) yield items;
    else held.push(lines);
  }
  if (first && !isJsonLines) yield splitWhole(held.flat(), first);
}

function itemsOf(lines: Buffer[], linesBefore: number): Item[] {
  return lines
    .map((bytes, index) => ({ place: { line: linesBefore + index + 1 }, json: trimmed(bytes) }))
    .filter((item) => item.json.length > 0);
}

function splitWhole(lines: Buffer[], first: Item): Item[] {
  const json = trimmed(Buffer.concat(lines));
  if (UTF_16_MARKS.includes(json.toString('hex', 0, 2))) {
    throw new Failure('The input is UTF-16. Save it as UTF-8.');
  }
  if (json[0] === OPEN_BRACKET) {
    const batch = new Budget(Infinity).attempt(splitBatch(json, { isLines: false }));
    if (Array.isArray(batch)) {
      return batch.map(({ bytes }, at) => ({ place: { position: at + 1 }, json: bytes }));
    }
  } else {
    if (jsonMembers(json)) return [{ place: first.place, json }];
    const items = itemsOf(lines, 0);
    if (areJsonLines(items.map((item) => item.json))) return items;
  }
  throw new Failure(
    `Give one JSON object, a JSON array or JSON Lines (one object to a line). The input is ${whyNotJson(json)}. Nothing was sent.`,
  );
}

const LINE_FEED = 0x0a;

/**
 * The lines that each chunk completes, with their endings. They stay bytes, since decoding would hide any that are
 * not UTF-8.
 */
async function* linesOf(chunks: AsyncIterable<Buffer> | Iterable<Buffer>): AsyncGenerator<Buffer[], void> {
  let unfinished: Buffer[] = [];
  for await (const chunk of chunks) {
    const lines: Buffer[] = [];
    let start = 0;
    for (let end; (end = chunk.indexOf(LINE_FEED, start) + 1) > 0; start = end) {
      lines.push(Buffer.concat([...unfinished, chunk.subarray(start, end)]));
      unfinished = [];
    }
    if (start < chunk.length) unfinished.push(chunk.subarray(start));
    yield lines;
  }
  if (unfinished.length > 0) yield [Buffer.concat(unfinished)];
}
