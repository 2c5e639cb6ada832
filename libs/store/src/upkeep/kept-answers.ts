// A call with an `Idempotency-Key` claims a row before its work, and keeps its answer there afterwards.
import type { EntityManager } from 'typeorm';

export const ANSWER_IS_EXPIRED = `kept_answers.created_at < now() - interval '1 day'`;
/** A process renews its claim while it works, so one that has run out belongs to a call that was interrupted. */
export const CLAIM_SECONDS = 15;
const MOST_FOR_A_TENANT = { calls: 5000, bytes: 16 * 1024 * 1024 };

const CLAIM_END = `now() + interval '${CLAIM_SECONDS} seconds'`;

export interface CallClaim {
  id: Buffer;
  /** A hash of what was asked. */
  request: Buffer;
  /** The tenant whose own key makes the call. */
  owner: string | null;
}

export type EarlierCall = { request: Buffer } & (
  { state: 'answered'; answer: Buffer } | { state: 'working' | 'interrupted' | 'erased' }
);

/** Gives the earlier call with this id, or nothing if the caller now holds the claim. */
export async function claimCall(db: EntityManager, claim: CallClaim): Promise<EarlierCall | undefined> {
  const { id, request, owner } = claim;
  const claimed = await db.query<unknown[]>(
    `INSERT INTO kept_answers (id, request, owner, working_until) VALUES ($1, $2, $3, ${CLAIM_END})
     ON CONFLICT (id) DO UPDATE SET
       request = $2, created_at = now(), working_until = ${CLAIM_END}, tenant = NULL, event_id = NULL, answer = NULL
     WHERE ${ANSWER_IS_EXPIRED} RETURNING id`,
    [id, request, owner],
  );
  if (claimed.length > 0) return undefined;
  const [earlier] = await db.query<EarlierCall[]>(
    `SELECT request, answer, CASE
       WHEN working_until > now() THEN 'working'
       WHEN working_until IS NOT NULL THEN 'interrupted'
       WHEN answer IS NULL THEN 'erased'
       ELSE 'answered' END AS state
     FROM kept_answers WHERE id = $1`,
    [id],
  );
  // The earlier call may have been refused between the two statements.
  return earlier ?? claimCall(db, claim);
}

export async function renewCall(db: EntityManager, id: Buffer): Promise<void> {
  await db.query(
    `UPDATE kept_answers SET working_until = ${CLAIM_END} WHERE id = $1 AND working_until > now()`,
    [id],
  );
}

/** For a call that failed at a point that is not known. */
export async function interruptCall(db: EntityManager, id: Buffer): Promise<void> {
  await db.query(`UPDATE kept_answers SET working_until = '-infinity' WHERE id = $1`, [id]);
}

/** For a call that was refused, and so did nothing. */
export async function releaseCall(db: EntityManager, id: Buffer): Promise<void> {
  await db.query(`DELETE FROM kept_answers WHERE id = $1`, [id]);
}

/** `tenant` and `eventId` say what the answer is about, so that erasure finds it. */
export async function keepAnswer(
  db: EntityManager,
  { id, owner }: CallClaim,
  { answer, tenant, eventId }: { answer: Buffer; tenant?: string; eventId?: string },
): Promise<void> {
  await db.query(
    `UPDATE kept_answers SET answer = $2, tenant = $3, event_id = $4, working_until = NULL WHERE id = $1`,
    [id, answer, tenant, eventId],
  );
  if (owner === null) return;
  await db.query(
    `DELETE FROM kept_answers WHERE id = ANY (ARRAY(
       SELECT id FROM (
         SELECT id, working_until, count(*) OVER newer AS calls, sum(octet_length(answer)) OVER newer AS bytes
         FROM kept_answers WHERE owner = $1 WINDOW newer AS (ORDER BY created_at DESC)
       ) AS kept
       WHERE (calls > $2 OR bytes > $3) AND (working_until > now()) IS NOT TRUE
     ))`,
    [owner, MOST_FOR_A_TENANT.calls, MOST_FOR_A_TENANT.bytes],
  );
}
