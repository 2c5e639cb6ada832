import type { EntityManager } from 'typeorm';
import { inIndexOrder } from '../search/index-order.js';
import { scan } from '../search/scan.js';
import { eventConditions, eventIndexesFor, pathThrough } from '../search/search-events.js';
import type { Parameters } from '../sql/parameters.js';
import type { DeliveryKey } from '../transitions/open-deliveries.js';

export interface RecentEvent {
  seq: number;
  id: string;
  type: string;
  channels: string[] | null;
  acceptedAt: Date;
  /** Null above `maxBodyBytes`. */
  body: string | null;
}

interface Sample {
  limit: number;
  maxBodyBytes: number;
  /** Types or patterns. Each has an equal share of the limit, so that a common one does not crowd out a rare one. */
  types?: string[];
}

/** A tenant's latest events, newest first, without tests, or internal or erased ones. */
export async function recentEvents(
  db: EntityManager,
  tenant: string,
  { limit, maxBodyBytes, types }: Sample,
): Promise<RecentEvent[]> {
  const ranked: { seq: number; rank: number }[] = [];
  for (const type of types ?? [undefined]) {
    ranked.push(...(await latestSeqs(db, { tenant, type }, limit)).map((seq, rank) => ({ seq, rank })));
  }
  const seqs = new Set(ranked.sort((a, b) => a.rank - b.rank).map(({ seq }) => seq));
  return db.query(
    `SELECT seq, id, type, channels, accepted_at AS "acceptedAt", CASE WHEN octet_length(body) <= $2 THEN body END AS body
     FROM unnest($1::bigint[]) AS wanted, LATERAL (SELECT * FROM events WHERE seq = wanted OFFSET 0) AS event
     WHERE erased_at IS NULL ORDER BY seq DESC`,
    [[...seqs].slice(0, limit), maxBodyBytes],
  );
}

/** Each index gets a scan of its own, since one scan could run out of time before it tried the second. */
async function latestSeqs(
  db: EntityManager,
  terms: { tenant: string; type?: string },
  limit: number,
): Promise<number[]> {
  const paths = (await eventIndexesFor(db, terms)).map(pathThrough);
  const test = (parameters: Parameters): string =>
    `revision IS NOT NULL AND erased_at IS NULL AND ${eventConditions(parameters, { ...terms, publicOnly: true })}`;
  return inIndexOrder(db, async (transaction) => {
    const seqs: number[] = [];
    let cursor: DeliveryKey | undefined;
    for (const path of paths) {
      const found = await scan(transaction, { paths: [path], test }, { cursor, limit: limit - seqs.length });
      seqs.push(...found.keys.map(({ event }) => event));
      if (!found.cursor || seqs.length === limit) break;
      cursor = found.cursor;
    }
    return seqs;
  });
}
