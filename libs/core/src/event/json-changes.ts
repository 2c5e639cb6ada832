import { spend, type Steps } from '../work/steps.js';
import { Json } from './json.js';

/** Below this, values are compared whole, since each level reads its bytes again. */
const MOST_DEPTH = 32;

export interface JsonChange {
  /** As a filter writes it, such as `data.lines.0.sku`. */
  path: string;
  /** JSON as it is written, or null where there is no such field. */
  before: string | null;
  after: string | null;
}

/** The first places at which two JSON values differ. Numbers are compared by their digits. */
export function* jsonChanges(before: Buffer, after: Buffer, most: number): Steps<JsonChange[]> {
  const changes: JsonChange[] = [];
  function* compare(path: string[], one: Json | undefined, other: Json | undefined): Steps<void> {
    if (spend(50 + (one?.bytes.length ?? 0) + (other?.bytes.length ?? 0))) yield;
    if (one && other && isSame(one, other)) return;
    if (!one?.isContainer || one.kind !== other?.kind || path.length === MOST_DEPTH) {
      changes.push({ path: path.join('.'), before: textOf(one), after: textOf(other) });
      return;
    }
    const [ones, others] = [membersOf(one), membersOf(other)];
    for (const name of new Set([...ones.keys(), ...others.keys()])) {
      if (changes.length >= most) return;
      yield* compare([...path, name], ones.get(name), others.get(name));
    }
  }
  yield* compare([], Json.read(before, 'the value'), Json.read(after, 'the value'));
  return changes;
}

function isSame(one: Json, other: Json): boolean {
  return (
    one.bytes.equals(other.bytes) ||
    (one.kind === 'string' && other.kind === 'string' && one.value === other.value)
  );
}

function membersOf(json: Json): Map<string, Json> {
  return new Map(json.members.map((member) => [member.name, json.at(member)]));
}

function textOf(json: Json | undefined): string | null {
  return json?.bytes.toString() ?? null;
}
