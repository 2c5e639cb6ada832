import type { EntityManager } from 'typeorm';
import { MINUTE, type Settings } from '#core';

/** For this long after a change, processes with the former settings may still be sending. */
const ROLLING_RESTART_MS = 15 * MINUTE;

/** The settings that show in a request. Their history tells what a past one looked like. */
export type SenderTraits = Pick<Settings, 'userAgent' | 'isTracing'>;

/** Earlier releases sent no `Accept`. */
type PastTraits = SenderTraits & { sendsAccept: boolean };

export async function noteSenderTraits(db: EntityManager, traits: SenderTraits): Promise<void> {
  await db.query(
    `INSERT INTO sender_traits (since, user_agent, is_tracing, sends_accept)
     SELECT $1::timestamptz, $2::text, $3::boolean, true WHERE NOT EXISTS (
       SELECT FROM (SELECT * FROM sender_traits ORDER BY since DESC LIMIT 1) AS latest
       WHERE user_agent = $2 AND is_tracing = $3 AND sends_accept
     )
     ON CONFLICT DO NOTHING`,
    [new Date(), traits.userAgent, traits.isTracing],
  );
}

/** Undefined if they are not known for certain. */
export async function senderTraitsAt(db: EntityManager, time: Date): Promise<PastTraits | undefined> {
  const inForce = await db.query<PastTraits[]>(
    `SELECT DISTINCT user_agent AS "userAgent", is_tracing AS "isTracing", sends_accept AS "sendsAccept"
     FROM sender_traits
     WHERE since <= $1 AND since >= coalesce((SELECT max(since) FROM sender_traits WHERE since <= $2), '-infinity')`,
    [time, new Date(time.getTime() - ROLLING_RESTART_MS)],
  );
  return inForce.length === 1 ? inForce[0] : undefined;
}
