import type { EntityManager } from 'typeorm';
import { buildBody, newTestId, type Message, type Settings } from '#core';
import { findEventType } from '../event-types/find-event-type.js';
import { exampleOf } from '../event-types/listing.js';
import { Problem } from '../http/problem.js';

const PING = 'test.ping';

/** An event with a type's example for its data or, without a type, a ping. `example` stands in for the catalogue's. */
export async function testEvent(
  db: EntityManager,
  { apiVersion }: Settings,
  webhookId: string | null,
  type = PING,
  example?: string,
): Promise<Message & { type: string }> {
  const data =
    example ??
    (type === PING
      ? JSON.stringify({ webhook_id: webhookId })
      : exampleOf(await findEventType(db, type, { publicOnly: true })));
  if (!data) throw Problem.inField('type', 'has no example in the catalogue');
  const id = newTestId();
  const createdAt = new Date().toISOString();
  return {
    id,
    type,
    body: buildBody({ id, type, apiVersion, createdAt, test: true, data: Buffer.from(data) }),
  };
}
