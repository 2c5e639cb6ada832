import {
  Raw,
  type EntityManager,
  type EntityTarget,
  type FindManyOptions,
  type FindOptionsWhere,
} from 'typeorm';
import { z } from 'zod';
import { wholeNumberInQuery } from '../http/fields.js';
import { lengthOfPage } from '../http/paging.js';

/** `iterator` gives the next page. `prevIterator`, which starts with a minus, gives the previous one. */
export interface SvixPage<Item> {
  data: Item[];
  iterator: string | null;
  prevIterator?: string;
  /** Nothing more lies in the direction that was asked for. */
  done: boolean;
}

export interface PageIterator {
  position: string;
  direction: 'forward' | 'back';
}

/** `position` is the pattern of this list's iterators. An empty iterator counts as left out. */
export function svixPageFields(position: RegExp): {
  limit: z.ZodType<number>;
  iterator: z.ZodType<PageIterator | undefined>;
} {
  return {
    limit: wholeNumberInQuery(1, 250).default(50),
    iterator: z
      .string()
      .transform((text): PageIterator | undefined =>
        text === ''
          ? undefined
          : { position: text.replace(/^-/, ''), direction: text.startsWith('-') ? 'back' : 'forward' },
      )
      .refine(
        (iterator) => !iterator || position.test(iterator.position),
        'is not an iterator that this list gave',
      )
      .optional(),
  };
}

export const order = z.enum(['ascending', 'descending'], 'must be ascending or descending');

/** For a list in the order of its rows' `seq`. */
export const seqPageFields = svixPageFields(/^\d{1,9}$/);

interface SvixPageOptions<Row> extends Pick<FindManyOptions<Row>, 'select'> {
  where: FindOptionsWhere<Row>;
  /** A unique column. */
  sortBy: keyof Row & string;
  order: z.infer<typeof order>;
  /** SQL for a row's size, where rows can be large. */
  bytes?: string;
  limit: number;
  iterator?: PageIterator;
}

export async function findSvixPage<Row extends object, Item>(
  db: EntityManager,
  entity: EntityTarget<Row>,
  { where, select, sortBy, order, iterator, ...size }: SvixPageOptions<Row>,
  present: (row: Row) => Item,
): Promise<SvixPage<Item>> {
  const isBack = iterator?.direction === 'back';
  const isAscending = (order === 'ascending') !== isBack;
  const beyond = iterator && {
    [sortBy]: Raw((column) => `${column} ${isAscending ? '>' : '<'} :position`, {
      position: iterator.position,
    }),
  };
  const options = {
    where: { ...where, ...beyond },
    order: { [sortBy]: isAscending ? 'ASC' : 'DESC' },
  } as FindManyOptions<Row>;
  const limit = await lengthOfPage(db, entity, options, size);
  // One more than the page, which tells whether another follows.
  const found = await db.find(entity, { ...options, select, take: limit + 1 });
  const rows = isBack ? found.slice(0, limit).reverse() : found.slice(0, limit);
  const positions = rows.map((row) => String(row[sortBy]));
  return {
    data: rows.map(present),
    iterator: positions.at(-1) ?? null,
    prevIterator: positions[0] && `-${positions[0]}`,
    done: found.length <= limit,
  };
}
