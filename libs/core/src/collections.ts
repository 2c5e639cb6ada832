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
  /** If given, tenants take turns at the places in a batch. Each one's items stay in order. */
  tenantOf?: (item: Item) => string;
}

/** Removes and returns the leading items that fit the limit: always at least one, however large. */
export function takeBatch<Item>(items: Item[], limit: BatchLimit<Item>): Item[] {
  const count = countFitting(items, limit);
  if (count === items.length || !limit.tenantOf) return items.splice(0, count);
  interleave(items, limit.tenantOf);
  return items.splice(0, countFitting(items, limit));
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

/** Reorders the items: the first of each tenant, then the second of each, and so on. */
function interleave<Item>(items: Item[], tenantOf: (item: Item) => string): void {
  let lines = [...groupBy(items, tenantOf).values()];
  for (let place = 0, at = 0; at < items.length; place++) {
    if (lines.some(({ length }) => length === place)) lines = lines.filter(({ length }) => length > place);
    for (const line of lines) items[at++] = line[place] as Item;
  }
}
