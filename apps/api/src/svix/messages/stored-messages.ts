import type { EntityManager } from 'typeorm';
import { dataOf } from '#core';
import { findEventSeqs, type DeliveryKey, type Tenant } from '#store';
import type { Caller } from '../../access/caller.js';
import { found } from '../../http/problem.js';
import { messageIdOf } from './message-ids.js';
import { NO_PAYLOAD, presentMessage, type Message, type MessageFacts } from './message.js';
import type { Listing } from './search-page.js';

/** What Svix gives in place of a payload that is gone. */
const EXPIRED = '{"expired":true}';

/** A page ends at the message whose payload brings its total to this size. */
const PAGE_BYTES = 4 * 1024 * 1024;

export interface StoredMessage extends MessageFacts {
  seq: number;
  tenant: string;
  isErased: boolean;
  bytes: number;
}

const EVENTS =
  'unnest($1::bigint[]) AS wanted, LATERAL (SELECT * FROM events WHERE seq = wanted OFFSET 0) AS event';

// The response to a publish has `published_at` as the message's timestamp, so a read must return that too.
const FACTS = `
  SELECT seq, tenant, id, type, channels, tags, deliver_at AS "deliverAt", erased_at IS NOT NULL AS "isErased",
    coalesce(CASE WHEN starts_with(id, 'msg_') THEN published_at END, accepted_at) AS "acceptedAt", octet_length(body) AS bytes
  FROM ${EVENTS}
  -- Not what is left of a deleted application that had the same tenant id.
  WHERE erased_at IS NULL OR accepted_at >= (SELECT created_at FROM tenants WHERE id = event.tenant)`;

/** Finds a message by its id or its `eventId`. Every route must use this, since it checks the caller's scope. */
export async function findMessage(
  db: EntityManager,
  caller: Caller,
  tenant: Tenant,
  name: string,
  sight = caller.sight,
): Promise<StoredMessage> {
  const seqOf = async (id: string): Promise<number | undefined> =>
    (await findEventSeqs(db, id, caller.scope(tenant.id), sight))[0];
  const seq = found((await seqOf(name)) ?? (await seqOf(messageIdOf(tenant, { eventId: name }))), 'message');
  return found((await db.query<StoredMessage[]>(FACTS, [[seq]]))[0], 'message');
}

/** Adds each row's message, and shortens the listing if their payloads would not fit a page. Call it in one snapshot. */
export async function withMessages<Key extends DeliveryKey, Row extends Key>(
  db: EntityManager,
  caller: Caller,
  { rows, cursor }: Listing<Key, Row>,
  withContent: boolean,
): Promise<Listing<Key, Row & { message: Message }>> {
  const messages = await readEach<StoredMessage>(db, FACTS, rows);
  let bytes = 0;
  const lastIndex = withContent
    ? rows.findIndex(({ event }) => (bytes += messages.get(event)?.bytes ?? 0) >= PAGE_BYTES)
    : -1;
  const kept = lastIndex < 0 ? rows : rows.slice(0, lastIndex + 1);
  const bodies = await readEach<{ seq: number; body: string }>(
    db,
    `SELECT seq, body FROM ${EVENTS}`,
    withContent ? kept : [],
  );

  return {
    rows: kept.flatMap((row) => {
      const stored = messages.get(row.event);
      if (!stored) return [];
      const payload = withContent ? payloadOf(bodies.get(row.event)?.body) : NO_PAYLOAD;
      return {
        ...row,
        message: presentMessage({ ...stored, tags: caller.isBound ? null : stored.tags }, payload),
      };
    }),
    cursor: kept.length < rows.length ? (kept.at(-1) ?? null) : cursor,
  };
}

/** An erased event's body is empty. */
function payloadOf(body: string | undefined): string {
  return body ? dataOf(Buffer.from(body)).toString() : EXPIRED;
}

async function readEach<Row extends { seq: number }>(
  db: EntityManager,
  sql: string,
  keys: DeliveryKey[],
): Promise<Map<number, Row>> {
  const seqs = [...new Set(keys.map(({ event }) => event))];
  const rows = seqs.length > 0 ? await db.query<Row[]>(sql, [seqs]) : [];
  return new Map(rows.map((row) => [row.seq, row]));
}
