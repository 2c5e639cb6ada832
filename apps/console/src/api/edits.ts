import { nameOfField } from './problems.js';

/** What the API shows for a stored value, and takes back to keep it. */
export const STORED = '********';

const LONGEST_QUOTED = 300;

/** Someone else has changed or deleted what a form was about to save. */
export class EditConflict extends Error {
  static deleted(): EditConflict {
    return new EditConflict(
      'Nothing was saved, since this has been deleted. You can still copy what you typed.',
    );
  }

  /** `theirs` has the fields that both have changed, as they are stored. */
  static changed(theirs: object): EditConflict {
    const changes = Object.entries(theirs).map(
      ([field, value]) => `${nameOfField(field)} is now ${quoted(value)}.`,
    );
    return new EditConflict(
      `Nothing was saved, since someone else has changed this meanwhile. ${changes.join(' ')} Save again to replace that with yours.`,
    );
  }
}

function quoted(value: unknown): string {
  const isGroup = typeof value === 'object' && value !== null && !Array.isArray(value);
  const text = (isGroup ? Object.values(value).filter(Boolean) : [value]).flat(2).join(', ');
  if (text === '') return 'empty';
  return `“${text.slice(0, LONGEST_QUOTED)}${text.length > LONGEST_QUOTED ? '…' : ''}”`;
}

/** A form's values when it was opened, as they were typed, and as they are stored now. */
export interface Versions<Value> {
  opened: Value;
  mine: Value;
  theirs: Value;
}

/** For fields that have parts. Each gives a value with both sides' changes, or undefined if they clash. */
export type Merges<Values> = {
  [Field in keyof Values]?: (versions: Versions<Values[Field]>) => Values[Field] | undefined;
};

export function isSame(one: unknown, other: unknown): boolean {
  return JSON.stringify(one) === JSON.stringify(other);
}

/** The fields of `after` that differ from `before`. */
export function changesOf<Values extends object>(before: Values, after: Values): Partial<Values> {
  return Object.fromEntries(
    Object.entries(after).filter(([field, value]) => !isSame(value, before[field as keyof Values])),
  ) as Partial<Values>;
}

/** What there is to send, and the stored values that it would overwrite unseen. */
export function compare<Values extends object>(
  { opened, mine, theirs }: Versions<Values>,
  merges: Merges<Values> = {},
): { changes: Partial<Values>; clashes: Partial<Values> } {
  const changes = changesOf(opened, mine);
  const clashes: Partial<Values> = {};
  for (const field of Object.keys(changes) as (keyof Values)[]) {
    if (isSame(theirs[field], opened[field]) || isSame(theirs[field], mine[field])) continue;
    const merged = merges[field]?.({ opened: opened[field], mine: mine[field], theirs: theirs[field] });
    if (merged === undefined) clashes[field] = theirs[field];
    else changes[field] = merged;
  }
  return { changes, clashes };
}
