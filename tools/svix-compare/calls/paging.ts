import type { Comparison } from '../comparison.js';

/** Follows the iterators of a list of at least three items. `list` ends with `?` or `&`. */
export async function comparePaging(both: Comparison, what: string, list: string): Promise<void> {
  const keep = { next: 'iterator', previous: 'prevIterator' };
  await both.call(`list ${what}`, `GET ${list}`);
  await both.call(`first page of ${what}`, `GET ${list}limit=1`, { keep });
  await both.call(`next page of ${what}`, `GET ${list}limit=1&iterator=<next>`, { keep });
  await both.call(`previous page of ${what}`, `GET ${list}limit=1&iterator=<previous>`);
  await both.call(`last page of ${what}`, `GET ${list}limit=250&iterator=<next>`, {
    keep: { end: 'iterator' },
  });
  await both.call(`past the end of ${what}`, `GET ${list}iterator=<end>`);
  await both.call(`too long a page of ${what}`, `GET ${list}limit=251`);
}
