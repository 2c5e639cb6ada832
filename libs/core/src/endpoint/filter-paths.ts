// What a filter's dotted path leads to. Each part of the body is visited at most once.
import { spend, type Steps } from '../work/steps.js';

export type Path = { name: string; isIndex: boolean }[];

export function pathOf(dotted: string): Path {
  return dotted.split('.').map((name) => ({ name, isIndex: !Number.isNaN(Number(name)) }));
}

export class Found {
  /** A list counts as a value, and so does each of its items. */
  readonly values: unknown[] = [];
  /** The lists that `$elemMatch` looks into. */
  readonly lists: unknown[][] = [];
  /** Whether some object lacks the field, which then counts as null. */
  lacksField = false;
  /** Whether some list lacks the item that the path names. Only `$ne` and `$nin` take that for null. */
  lacksItem = false;
  /** `$elemMatch` looks no further than the first list that is inside another. */
  private hasInnerList = false;

  /** Adds what the path leads to from `value`, leaving out its first `depth` parts. */
  *follow(path: Path, value: unknown, depth = 0, isInList = false): Steps<void> {
    if (spend(4)) yield;
    for (let part = path[depth]; part; part = path[++depth]) {
      isInList = Array.isArray(value);
      if (isInList && !part.isIndex) {
        for (const item of value as unknown[]) yield* this.follow(path, item, depth, true);
        return;
      }
      if (!hasMember(value, part.name)) {
        this[isInList ? 'lacksItem' : 'lacksField'] = true;
        return;
      }
      spend(1);
      value = value[part.name];
    }
    if (Array.isArray(value)) {
      for (const item of value) yield* this.follow(path, item, depth, true);
      if (!this.hasInnerList) this.lists.push(value);
      this.hasInnerList ||= isInList;
    }
    this.values.push(value);
  }
}

/** A string's characters can be named by their index, but its `length` is JavaScript's and not the event's. */
function hasMember(value: unknown, name: string): value is Record<string, unknown> {
  return (
    value !== null && Object.hasOwn(value as object, name) && (typeof value !== 'string' || name !== 'length')
  );
}
