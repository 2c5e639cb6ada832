import type { FastifyReply } from 'fastify';

export interface Upserted<Item> {
  item: Item;
  isNew: boolean;
}

/** Gives the response the status 201 if the item was made, and 200 if it was there. */
export async function withUpsertStatus<Item>(
  reply: FastifyReply,
  upsert: Promise<Upserted<Item>>,
): Promise<Item> {
  const { item, isNew } = await upsert;
  reply.status(isNew ? 201 : 200);
  return item;
}
