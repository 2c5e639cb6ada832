/** `Map.groupBy`, which Node 20 lacks. */
export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

export interface BatchLimit<Item> {
  items: number;
  bytes?: number;
  bytesOf?: (item: Item) => number;
  /** If given, tenants take turns at the places in a batch. Each one's items stay in order, also those that it shares. */
  tenantOf?: (item: Item) => string | string[];
  /** With `tenantOf`: while a tenant has no more items than this, the others get as few places, so its batch is quick. */
  fewItems?: number;
}

/** Tenants with few items can keep coming, and a long queue must still shrink. */
const LEAST_PART_OF_BACKLOG = 1 / 16;

/** Removes and returns the leading items that fit the limit: always at least one, however large. */
export function takeBatch<Item>(items: Item[], limit: BatchLimit<Item>): Item[] {
  const { tenantOf, fewItems = Infinity } = limit;
  const count = countFitting(items, limit);
  const fitsWhole = count === items.length;
  if (!tenantOf || (fitsWhole && count <= fewItems)) return items.splice(0, count);
  const rounds = roundsOf(items, tenantOf);
  const hasTenantWithFew = (rounds[fewItems]?.length ?? Infinity) < (rounds[0]?.length ?? 0);
  if (fitsWhole && !hasTenantWithFew) return items.splice(0);
  let at = 0;
  for (const round of rounds) for (const item of round) items[at++] = item;
  const places = Math.max(fewItems, items.length * LEAST_PART_OF_BACKLOG);
  const candidates = hasTenantWithFew ? rounds.slice(0, places).flat() : items;
  return items.splice(0, countFitting(candidates, limit));
}

function countFitting<Item>(items: Item[], limit: BatchLimit<Item>): number {
  let count = 0;
  let bytes = 0;
  for (const item of items) {
    bytes += limit.bytesOf?.(item) ?? 0;
    if (count > 0 && (count >= limit.items || bytes > (limit.bytes ?? Infinity))) break;
    count++;
  }
  return count;
}

/** Deals the items into rounds, in which each tenant has one. A shared item takes a turn of each of its tenants. */
function roundsOf<Item>(items: Item[], tenantOf: (item: Item) => string | string[]): Item[][] {
  const nextRounds = new Map<string, number>();
  const rounds: Item[][] = [];
  for (const item of items) {
    const owner = tenantOf(item);
    const tenants = typeof owner === 'string' ? [owner] : owner;
    let round = 0;
    for (const tenant of tenants) round = Math.max(round, nextRounds.get(tenant) ?? 0);
    for (const tenant of tenants) nextRounds.set(tenant, round + 1);
    (rounds[round] ??= []).push(item);
  }
  return rounds;
}
