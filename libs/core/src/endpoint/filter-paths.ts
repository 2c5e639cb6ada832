// What a filter's dotted path leads to. Each part of the body is visited at most once.
import { spend, type Steps } from '../work/steps.js';

export type Path = { name: string; isIndex: boolean }[];

export function pathOf(dotted: string): Path {
  return dotted.split('.').map((name) => ({ name, isIndex: !Number.isNaN(Number(name)) }));
}

/** A list that a path leads into, after its first `depth` parts. */
interface Branching {
  list: unknown[];
  depth: number;
  isInList: boolean;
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

  constructor(private readonly path: Path) {}

  /** Follows the path until it ends, or until it comes to a list, which is then for `followItems`. */
  follow(value: unknown, depth = 0, isInList = false): Branching | undefined {
    for (let part = this.path[depth]; part; part = this.path[++depth]) {
      isInList = Array.isArray(value);
      if (isInList && !part.isIndex) break;
      if (!hasMember(value, part.name)) {
        if (isInList) this.lacksItem = true;
        else this.lacksField = true;
        return undefined;
      }
      spend(1);
      value = value[part.name];
    }
    if (Array.isArray(value)) return { list: value, depth, isInList };
    this.values.push(value);
    return undefined;
  }

  *followItems({ list, depth, isInList }: Branching): Steps<void> {
    for (const item of list) {
      if (spend(3)) yield;
      const branching = this.follow(item, depth, true);
      if (branching) yield* this.followItems(branching);
    }
    if (depth < this.path.length) return;
    this.values.push(list);
    if (!this.hasInnerList) this.lists.push(list);
    this.hasInnerList ||= isInList;
  }
}

/** A string's characters can be named by their index, but its `length` is JavaScript's and not the event's. */
function hasMember(value: unknown, name: string): value is Record<string, unknown> {
  return (
    value !== null && Object.hasOwn(value as object, name) && (typeof value !== 'string' || name !== 'length')
  );
}
