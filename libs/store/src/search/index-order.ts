// Left to its statistics, the planner may sort a million rows to give fifty, or walk the newest rows of a whole
// table for a value that is not there. So a search picks its index by asking for an order that only that index gives.
import type { EntityManager } from 'typeorm';

/** Runs `work` with sorting as the planner's last resort. */
export function inIndexOrder<Result>(
  db: EntityManager,
  work: (transaction: EntityManager) => Promise<Result>,
): Promise<Result> {
  return db.transaction(async (transaction) => {
    await transaction.query('SET LOCAL enable_sort = off; SET LOCAL max_parallel_workers_per_gather = 0');
    const result = await work(transaction);
    // The caller's own transaction may go on.
    await transaction.query('SET LOCAL enable_sort = DEFAULT');
    return result;
  });
}

/** SQL for `column = value`, for an index's first column. After a plain `=`, the planner drops it from `ORDER BY`. */
export function leadingColumnIs(column: string, value: string, type: string): string {
  return `${column} = ANY (ARRAY[${value}::${type}])`;
}
