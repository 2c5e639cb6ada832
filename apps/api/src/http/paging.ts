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
      .describe('Null on the last page. A search can give a short page before that.'),
  });
}

/** A page of a table's rows, newest first. A condition that is undefined is left out. */
export async function findPage<Row extends { seq: number }, Item>(
  db: EntityManager,
  entity: EntityTarget<Row>,
  {
    where,
    select,
    limit,
    cursor,
  }: PageQuery & Pick<FindManyOptions<Row>, 'select'> & { where: FindOptionsWhere<Row> },
  present: (row: Row) => Item,
): Promise<Page<Item>> {
  const seq = cursor && Raw((column) => `${column} < CAST(:cursor AS bigint)`, { cursor: cursor.event });
  const given = Object.entries<unknown>({ ...where, seq }).filter(([, condition]) => condition !== undefined);
  // One more than the page, which tells whether another follows.
  const options = { select, where: Object.fromEntries(given), order: { seq: 'DESC' }, take: limit + 1 };
  const rows = await db.find(entity, options as FindManyOptions<Row>);
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return {
    data: rows.slice(0, limit).map(present),
    next_cursor: last ? cursorOf({ event: last.seq, endpoint: 0 }) : null,
  };
}

/** A condition for text that holds `part`, in any case. What LIKE would take for a wildcard stays text. */
export function containing(part: string | undefined): FindOperator<string> | undefined {
  return part === undefined ? undefined : ILike(`%${part.replace(/[\\%_]/g, '\\$&')}%`);
}
