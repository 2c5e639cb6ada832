// Svix's lists of messages and attempts, as pages of Hookline's searches. They are newest first.
import type { DeliveryKey, Direction, Window } from '#store';
import { svixPageFields, type PageIterator, type SvixPage } from '../paging.js';

/** Longer than Hookline's own, since Svix's callers are used to full pages. */
const BUDGET_MS = 250;

export interface PageTerms {
  limit: number;
  iterator?: PageIterator;
  before?: Date;
  after?: Date;
}

/** What a search found, in the order of the search. */
export interface Listing<Key, Row extends Key = Key> {
  rows: Row[];
  /** Where the next page starts. It lies beyond the last row if the search ran out of time. Null at the end. */
  cursor: Key | null;
}

/** How a list writes its iterators. */
export interface Positions<Key> {
  write: (key: Key) => string;
  read: (position: string) => Key;
}

export const DELIVERY_POSITIONS: Positions<DeliveryKey> = {
  write: ({ event, endpoint }) => `${event}_${endpoint}`,
  read: (position) => {
    const [event = 0, endpoint = 0] = position.split('_').map(Number);
    return { event, endpoint };
  },
};

export const deliveryPageFields = svixPageFields(/^[0-8]?\d{1,15}_\d{1,9}$/);

/** With `after` alone, Svix starts at that time and goes back up the list, towards the newest. */
function goesBack({ iterator, before, after }: PageTerms): boolean {
  return iterator ? iterator.direction === 'back' : after !== undefined && before === undefined;
}

export function windowOf<Key>(
  terms: PageTerms,
  positions: Positions<Key>,
  [forward, back]: [Direction, Direction] = ['older', 'newer'],
): Omit<Window, 'cursor'> & { cursor?: Key } {
  return {
    limit: terms.limit,
    since: terms.after,
    until: terms.before,
    cursor: terms.iterator && positions.read(terms.iterator.position),
    direction: goesBack(terms) ? back : forward,
    budgetMs: BUDGET_MS,
  };
}

export function pageOf<Key, Row extends Key, Item>(
  terms: PageTerms,
  positions: Positions<Key>,
  { rows, cursor }: Listing<Key, Row>,
  present: (row: Row) => Item,
): SvixPage<Item> {
  const [near, far] = [rows[0], cursor ?? rows.at(-1)].map((key) => key && positions.write(key));
  const data = rows.map(present);
  const done = cursor === null;
  if (!goesBack(terms)) return { data, iterator: far ?? null, prevIterator: near && `-${near}`, done };
  const prevIterator = far && `-${far}`;
  // An empty page has no item to continue from, and a caller that follows `iterator` must not start again.
  return { data: data.reverse(), iterator: near ?? prevIterator ?? null, prevIterator, done };
}

/** What the role `support` sees of a page. */
export function ofSvixPage<Item>(withhold: (item: Item) => Item): (page: SvixPage<Item>) => SvixPage<Item> {
  return ({ data, iterator, prevIterator, done }) => ({
    data: data.map(withhold),
    iterator,
    prevIterator,
    done,
  });
}
