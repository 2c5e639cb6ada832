// What retention removes row by row. Most of the history goes with its partition instead.
import type { EntityManager } from 'typeorm';
import { freeIds } from '../events/event-ids.js';
import { freeTags } from '../events/event-tags.js';
import { firstSeqFrom } from '../search/scan.js';
import { asRetentionStep } from '../sql/locks.js';
import { expireDeliveries } from '../transitions/close.js';
import { ANSWER_IS_EXPIRED } from './kept-answers.js';

export interface Expiry {
  kind: 'finished' | 'dead';
  before: Date;
  /** The seq of the last event that has been looked at. */
  after: number;
  limit: number;
}

export interface ExpiryResult {
  lastSeq: number;
  /** How many events were removed. */
  removed: number;
  hasMore: boolean;
}

// A step ends at $2 deliveries as well as at $2 events, since one event can have thousands.
const END_OF_STEP = `
  SELECT least(
    (SELECT event_seq FROM finished_deliveries WHERE event_seq > $1 ORDER BY event_seq OFFSET $2 LIMIT 1),
    (SELECT seq FROM lasting_events WHERE seq > $1 ORDER BY seq OFFSET $2 LIMIT 1),
    $3
  ) AS "upTo"`;

// A delivery moves between its tables in one statement, so the view always shows it.
const EXPIRE_EVENTS = `
  WITH expired AS (
    DELETE FROM lasting_events
    WHERE seq > $1 AND seq <= $2 AND accepted_at < $3 AND (SELECT true FROM deliveries WHERE event_seq = seq LIMIT 1) IS NULL
      AND (SELECT true FROM pending_fan_outs WHERE event_seq = seq) IS NULL
    RETURNING seq, id, tenant, tags
  ), freed AS (${freeIds('expired')}), untagged AS (${freeTags('expired')})
  SELECT count(*) AS removed FROM expired`;

/** Looks at the next old events in the lasting tables. */
export async function expireLasting(
  db: EntityManager,
  { kind, before, after, limit }: Expiry,
): Promise<ExpiryResult> {
  const lastOld = (await firstSeqFrom(db, before.getTime())) - 1;
  return asRetentionStep(db, async (transaction) => {
    const [{ upTo }] = await transaction.query<[{ upTo: number }]>(END_OF_STEP, [after, limit, lastOld]);
    if (upTo <= after) return { lastSeq: after, removed: 0, hasMore: false };
    await expireDeliveries(transaction, { kind, before, after, upTo });
    const [events] =
      kind === 'finished'
        ? await transaction.query<{ removed: number }[]>(EXPIRE_EVENTS, [after, upTo, before])
        : [];
    return { lastSeq: upTo, removed: events?.removed ?? 0, hasMore: upTo < lastOld };
  });
}

/** What has expired in each small table. In these, `finished`, `dead` and `audit` are the three cut-offs. */
const LEFTOVERS: [table: string, condition: string][] = [
  ['rejected_records', `rejected_at < dead AND copy_due_at IS NULL`],
  [
    'endpoints',
    `NOT active AND deleted_at < least(finished, now() - interval '1 hour')
     AND (SELECT event_seq FROM deliveries WHERE endpoint_seq = seq ORDER BY event_seq LIMIT 1) IS NULL
     AND NOT EXISTS (
       SELECT FROM pending_fan_outs
       WHERE tenant = endpoints.tenant AND revision < extract(epoch FROM deleted_at + interval '1 minute') * 1e6
     )
     -- A pending count finds its tenant through the endpoint.
     AND NOT EXISTS (SELECT FROM pending_counts WHERE at < deleted_at + interval '1 hour')`,
  ],
  ['recent_results', `NOT EXISTS (SELECT FROM endpoints WHERE seq = endpoint_seq)`],
  ['endpoint_changes', `revision < (SELECT max(revision) FROM endpoint_changes) - 86400e6::bigint`],
  // A process that is further behind than this loads every endpoint anew.
  [
    'endpoint_changes',
    `revision < (SELECT revision FROM endpoint_changes ORDER BY 1 DESC OFFSET 100000 LIMIT 1)`,
  ],
  ['audit_log', `at < audit`],
  ['kept_answers', ANSWER_IS_EXPIRED],
  ['api_keys', `role = 'portal' AND expires_at < now() - interval '1 day'`],
  [
    'api_keys',
    `webhook_id IS NOT NULL AND (
       least(revoked_at, expires_at) < now() - interval '1 day'
       OR (SELECT deleted_at IS NULL FROM endpoints WHERE id = webhook_id) IS NOT TRUE
     )`,
  ],
  ['jobs', `finished_at < least(finished, now() - interval '1 day')`],
  ['notices', `created_at < now() - interval '1 day' AND stage NOT IN ('gathering', 'event')`],
  ['statistics', `step = 'minute' AND at < now() - interval '2 days'`],
  ['statistics', `step = 'hour' AND at < now() - interval '90 days'`],
  ['backlog_peaks', `backlog >= 0 AND step = 'minute' AND at < now() - interval '2 days'`],
  ['backlog_peaks', `backlog >= 0 AND step = 'hour' AND at < now() - interval '90 days'`],
  ['recent_attempts', `at < now() - interval '1 minute'`],
  ['line_floors', `noted_at < now() - interval '1 day'`],
];

/** Tells whether there are more. */
export async function expireLeftovers(
  db: EntityManager,
  before: { finished: Date; dead: Date | null; audit: Date },
  limit: number,
): Promise<boolean> {
  let hasMore = false;
  for (const [table, condition] of LEFTOVERS) {
    const [, removed] = await db.query<[unknown, number]>(
      `DELETE FROM ${table} WHERE ctid = ANY (ARRAY(
         SELECT ${table}.ctid
         FROM ${table}, (SELECT $1::timestamptz AS finished, $2::timestamptz AS dead, $3::timestamptz AS audit) AS cutoffs
         WHERE ${condition} LIMIT ${limit} FOR UPDATE OF ${table} SKIP LOCKED
       ))`,
      [before.finished, before.dead, before.audit],
    );
    hasMore ||= removed === limit;
  }
  return hasMore;
}
