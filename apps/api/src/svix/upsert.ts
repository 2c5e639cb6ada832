import type { FastifyReply } from 'fastify';
import { Problem } from '../http/problem.js';

export interface Upserted<Item> {
  item: Item;
  isNew: boolean;
}

interface UpsertSteps<Row, Item> {
  find: () => Promise<Row | null | undefined>;
  create: () => Promise<Item>;
  replace: (row: Row) => Promise<Item>;
}

/** If another call creates the item first, this one replaces it. */
export async function upsert<Row, Item>({
  find,
  create,
  replace,
}: UpsertSteps<Row, Item>): Promise<Upserted<Item>> {
  let row = await find();
  if (!row) {
    try {
      return { item: await create(), isNew: true };
    } catch (error) {
      if (error instanceof Problem && error.status === 409) row = await find();
      if (!row) throw error;
    }
  }
  return { item: await replace(row), isNew: false };
}

/** Gives the response the status 201 if the item was made, and 200 if it was there. */
export async function withUpsertStatus<Item>(
  reply: FastifyReply,
  upserted: Promise<Upserted<Item>>,
): Promise<Item> {
  const { item, isNew } = await upserted;
  reply.status(isNew ? 201 : 200);
  return item;
}
