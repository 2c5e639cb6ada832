import {
  ILike,
  Raw,
  type EntityManager,
  type EntityTarget,
  type FindManyOptions,
  type FindOperator,
  type FindOptionsWhere,
} from 'typeorm';
import { z } from 'zod';
import type { DeliveryKey } from '#store';
import { wholeNumberInQuery } from './fields.js';

/** A cursor is a row's seq. For a delivery it is the event's seq, followed by the endpoint's. */
export const cursorInput = z
  .string()
  .transform((cursor) => Buffer.from(cursor, 'base64url').toString())
  .pipe(z.string().regex(/^[0-8]?\d{1,15}(\.\d{1,9})?$/, 'is not a cursor that this API gave'))
  .transform((cursor): DeliveryKey => {
    const [event = 0, endpoint = 0] = cursor.split('.').map(Number);
    return { event, endpoint };
  });

export function cursorOf({ event, endpoint }: DeliveryKey): string {
  return Buffer.from(endpoint ? `${event}.${endpoint}` : String(event)).toString('base64url');
}

export const pageQuery = z.strictObject({
  limit: wholeNumberInQuery(1, 250).default(50),
  cursor: cursorInput.optional().describe("The previous page's `next_cursor`."),
});
export type PageQuery = z.infer<typeof pageQuery>;

export interface Resource<Item> {
  data: Item;
}

export interface Page<Item> {
  data: Item[];
  next_cursor: string | null;
}

export async function wrap<Item>(item: Promise<Item>): Promise<Resource<Item>> {
  return { data: await item };
}

export function resourceOf(item: z.ZodType): z.ZodType {
  return z.object({ data: item });
}

export function listOf(item: z.ZodType): z.ZodType {
  return z.object({
    data: z.array(item),
    next_cursor: z
      .string()
      .nullable()
      .describe(
        'Null on the last page. A search, or a list of large items, can give a short page before that.',
      ),
  });
}

const PAGE_BYTES = 1024 * 1024;

interface PageOptions<Row> extends PageQuery, Pick<FindManyOptions<Row>, 'select'> {
  where: FindOptionsWhere<Row>;
  /** SQL for a row's size, where rows can be large. The page then ends with the row that fills it. */
  bytes?: string;
}

/** A page of a table's rows, newest first. A condition that is undefined is left out. */
export async function findPage<Row extends { seq: number }, Item>(
  db: EntityManager,
  entity: EntityTarget<Row>,
  { where, select, bytes, limit, cursor }: PageOptions<Row>,
  present: (row: Row) => Item,
): Promise<Page<Item>> {
  const seq = cursor && Raw((column) => `${column} < CAST(:cursor AS bigint)`, { cursor: cursor.event });
  const given = Object.entries<unknown>({ ...where, seq }).filter(([, condition]) => condition !== undefined);
  const options = { where: Object.fromEntries(given), order: { seq: 'DESC' } } as FindManyOptions<Row>;
  const length = await lengthOfPage(db, entity, options, { bytes, limit });
  // One more than the page, which tells whether another follows.
  const rows = await db.find(entity, { ...options, select, take: length + 1 });
  const last = rows.length > length ? rows[length - 1] : undefined;
  return {
    data: rows.slice(0, length).map(present),
    next_cursor: last ? cursorOf({ event: last.seq, endpoint: 0 }) : null,
  };
}

/** How many of the rows that `options` finds go on a page. */
export async function lengthOfPage<Row extends object>(
  db: EntityManager,
  entity: EntityTarget<Row>,
  options: FindManyOptions<Row>,
  { bytes, limit }: Pick<PageOptions<Row>, 'bytes' | 'limit'>,
): Promise<number> {
  if (!bytes) return limit;
  const query = db.createQueryBuilder(entity, 'item').setFindOptions(options).select(bytes, 'bytes');
  const sizes = await query.limit(limit).getRawMany<{ bytes: number }>();
  let total = 0;
  const filling = sizes.findIndex((size) => (total += size.bytes) >= PAGE_BYTES);
  return filling < 0 ? limit : filling + 1;
}

/** A condition for text that holds `part`, in any case. */
export function containing(part: string | undefined): FindOperator<string> | undefined {
  return part === undefined ? undefined : ILike(likePattern(part));
}

/** A pattern for text that holds `part`. What LIKE would take for a wildcard stays text. */
export function likePattern(part: string): string {
  return `%${part.replace(/[\\%_]/g, '\\$&')}%`;
}
