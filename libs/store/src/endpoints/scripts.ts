// Each script that an endpoint has had, for as long as a delivery names it. A revision is a digest of its script, so
// it always means the same text, even in a restored database.
import { hash } from 'node:crypto';
import type { EntityManager } from 'typeorm';
import { inIndexOrder } from '../search/index-order.js';
import { firstSeqFrom } from '../search/scan.js';

/** For this long after a script is replaced, a process may still be making deliveries with it. */
const GRACE = `interval '10 minutes'`;
const BYTES_PER_ROW = 512;

export function revisionOfScript(script: string): string {
  return hash('sha256', script, 'base64url').slice(0, 12);
}

/** Keeps these endpoints' present scripts, and notes that their others are replaced. */
export async function recordScripts(transaction: EntityManager, endpoints: number[]): Promise<void> {
  await transaction.query(
    `WITH replaced AS (
       UPDATE scripts SET replaced_at = now(), check_at = now() + ${GRACE} FROM endpoints
       WHERE endpoint_seq = ANY ($1) AND seq = endpoint_seq AND replaced_at IS NULL
         AND revision IS DISTINCT FROM transform_revision
     )
     INSERT INTO scripts (endpoint_seq, revision, tenant, script)
     SELECT seq, transform_revision, tenant, transform FROM endpoints WHERE seq = ANY ($1) AND transform IS NOT NULL
     ON CONFLICT (endpoint_seq, revision) DO UPDATE SET replaced_at = NULL, check_at = NULL, unused_after = NULL
     WHERE scripts.replaced_at IS NOT NULL`,
    [endpoints],
  );
}

export async function readScript(
  db: EntityManager,
  endpoint: number,
  revision: string,
): Promise<string | undefined> {
  const [row] = await db.query<{ script: string }[]>(
    `SELECT script FROM scripts WHERE endpoint_seq = $1 AND revision = $2`,
    [endpoint, revision],
  );
  return row?.script;
}

export async function replacedScriptBytes(db: EntityManager, tenant: string): Promise<number> {
  const [{ bytes }] = await db.query<[{ bytes: number }]>(
    `SELECT coalesce(sum(${BYTES_PER_ROW} + octet_length(script)), 0) AS bytes FROM scripts
     WHERE tenant = $1 AND replaced_at IS NOT NULL`,
    [tenant],
  );
  return bytes;
}

const NEXT_TO_CHECK = `
  SELECT endpoint_seq AS endpoint, revision, unused_after AS "unusedAfter", replaced_at + ${GRACE} AS "lastUsedAt", (
    SELECT revision < extract(epoch FROM replaced_at + ${GRACE}) * 1e6 FROM pending_fan_outs
    WHERE tenant = scripts.tenant ORDER BY place LIMIT 1
  ) IS TRUE AS "isAwaited"
  FROM scripts WHERE check_at <= now() ORDER BY check_at LIMIT 1 FOR UPDATE SKIP LOCKED`;

const LATEST_USE = `
  SELECT max(event_seq) FILTER (WHERE split_part(body_shape, '|', 3) = $2) AS "usedBy", min(event_seq) AS oldest, count(*)
  FROM (
    SELECT event_seq, body_shape FROM deliveries WHERE endpoint_seq = $1 AND event_seq <= $3 ORDER BY event_seq DESC LIMIT $4
  ) AS looked_at`;

interface Replaced {
  endpoint: number;
  revision: string;
  /** No delivery of a later event names it. */
  unusedAfter: number | null;
  lastUsedAt: Date;
  /** A pending fan-out may still make deliveries with it. */
  isAwaited: boolean;
}

/**
 * Looks at up to `limit` deliveries for a use of one replaced script, and removes it once there is none. No index leads
 * from a script to its deliveries, so the search goes back through its endpoint's, and resumes where it stopped. False
 * if no script is due.
 */
export function expireScript(db: EntityManager, limit: number): Promise<boolean> {
  return inIndexOrder(db, async (transaction) => {
    const [script] = await transaction.query<Replaced[]>(NEXT_TO_CHECK);
    if (!script) return false;
    const key = [script.endpoint, script.revision];
    const checkAgain = (unusedAfter: number | null, wait: string): Promise<unknown> =>
      transaction.query(
        `UPDATE scripts SET unused_after = $3, check_at = now() + $4 WHERE endpoint_seq = $1 AND revision = $2`,
        [...key, unusedAfter, wait],
      );
    if (script.isAwaited) return checkAgain(null, '10 minutes').then(() => true);

    const from = script.unusedAfter ?? (await firstSeqFrom(transaction, script.lastUsedAt.getTime()));
    const [{ usedBy, oldest, count }] = await transaction.query<
      [{ usedBy: number | null; oldest: number; count: number }]
    >(LATEST_USE, [...key, from, limit]);
    if (usedBy !== null) await checkAgain(usedBy, '6 hours');
    else if (count === limit) await checkAgain(oldest - 1, '0');
    else await transaction.query(`DELETE FROM scripts WHERE endpoint_seq = $1 AND revision = $2`, key);
    return true;
  });
}
