// A notice is written with the change that it tells of. It then goes through stages: `gathering`, if it is about
// dead deliveries; `event`; `email`; and `emailed` or `done`, in which it is kept for a day.
import type { EntityManager } from 'typeorm';
import type { NoticeKind } from '#core';
import type { DisabledReason } from '../entities/endpoint.js';
import { seqOfEvent } from '../events/event-ids.js';
import { isInternal } from '../events/internal-events.js';
import { CLAIM } from '../upkeep/claim.js';

const MOST_EVENTS_NAMED = 1000;

export interface NewNotice {
  endpoint: number;
  kind: NoticeKind;
  lastError?: string | null;
  since?: Date | null;
}

export interface Notice extends Required<NewNotice> {
  seq: number;
  id: string;
  createdAt: Date;
  eventCount: number;
  eventIds: string[];
  tenant: string;
  webhookId: string;
  url: string;
  disabledReason: DisabledReason | null;
  contactEmail: string | null;
}

/** Each keeps the endpoint's URL and the reason for disabling it, which may change before it is told. */
export async function addNotices(db: EntityManager, notices: NewNotice[]): Promise<void> {
  if (notices.length === 0) return;
  await db.query(
    `INSERT INTO notices (endpoint_seq, kind, last_error, since, url, reason, stage, due_at)
     SELECT notice.*, url, disabled_reason, 'event', now()
     FROM json_to_recordset($1) AS notice (endpoint int, kind text, "lastError" text, since timestamptz)
     JOIN endpoints ON seq = endpoint`,
    [JSON.stringify(notices)],
  );
}

/** Adds each to its endpoint's open notice, or opens one that is due after `windowMs`. */
export async function gatherDeaths(
  db: EntityManager,
  deaths: { endpoint: number; eventId: string; lastError: string | null }[],
  windowMs: number,
): Promise<void> {
  await db.query(
    `INSERT INTO notices (endpoint_seq, kind, last_error, event_count, event_ids, stage, due_at)
     SELECT endpoint, 'dead', (array_agg("lastError"))[count(*)], count(*), array_agg("eventId"),
       'gathering', now() + $2 * interval '1 millisecond'
     FROM json_to_recordset($1) AS death (endpoint int, "eventId" text, "lastError" text)
     WHERE (SELECT deleted_at IS NULL FROM endpoints WHERE seq = endpoint) GROUP BY endpoint ORDER BY endpoint
     ON CONFLICT (endpoint_seq) WHERE stage = 'gathering' DO UPDATE SET
       last_error = excluded.last_error,
       event_count = notices.event_count + excluded.event_count,
       event_ids = (notices.event_ids || excluded.event_ids)[1:${MOST_EVENTS_NAMED}]`,
    [JSON.stringify(deaths), windowMs],
  );
}

// An event's type may have turned internal since its delivery died.
const PUBLIC_EVENT_IDS = `ARRAY(
  SELECT named.id FROM unnest(claimed.event_ids) WITH ORDINALITY AS named (id, place)
  WHERE NOT EXISTS (SELECT FROM internal_periods) OR (
    SELECT ${isInternal('events')} FROM events WHERE seq = ${seqOfEvent('endpoints.tenant', 'named.id')} LIMIT 1
  ) IS NOT TRUE ORDER BY place
)`;

/**
 * Each tenant's oldest notice comes before any tenant's second. Chance decides among the tenants. One that would tell
 * only of internal events is dropped.
 */
async function claim(
  db: EntityManager,
  stage: string,
  due: string,
  limit: number,
  interval: string,
): Promise<Notice[]> {
  const notices = await db.query<Notice[]>(
    `WITH claimed AS (
       UPDATE notices SET stage = '${stage}', due_at = now() + ${interval} WHERE seq = ANY (ARRAY(
         SELECT seq FROM notices JOIN (
           SELECT notices.seq, row_number() OVER (PARTITION BY tenant ORDER BY due_at, notices.seq) AS turn
           FROM notices JOIN endpoints ON endpoints.seq = endpoint_seq WHERE due_at <= now() AND ${due}
         ) AS turns USING (seq)
         WHERE due_at <= now() ORDER BY turn, random() LIMIT ${limit} FOR UPDATE OF notices SKIP LOCKED
       )) RETURNING *
     )
     SELECT claimed.seq, claimed.id, endpoint_seq AS endpoint, kind, last_error AS "lastError", since,
       claimed.created_at AS "createdAt", shown.ids AS "eventIds", tenant,
       event_count - cardinality(event_ids) + cardinality(shown.ids) AS "eventCount",
       endpoints.id AS "webhookId", coalesce(claimed.url, endpoints.url) AS url, reason AS "disabledReason",
       contact_email AS "contactEmail"
     FROM claimed JOIN endpoints ON endpoints.seq = endpoint_seq,
       LATERAL (SELECT ${PUBLIC_EVENT_IDS} AS ids OFFSET 0) AS shown
     ORDER BY claimed.seq`,
  );
  const emptied = notices.filter(({ kind, eventCount }) => kind === 'dead' && eventCount === 0);
  if (emptied.length > 0) {
    await db.query('DELETE FROM notices WHERE seq = ANY ($1)', [emptied.map(({ seq }) => seq)]);
  }
  return notices.filter((notice) => !emptied.includes(notice));
}

export function claimNoticesToPublish(db: EntityManager): Promise<Notice[]> {
  return claim(db, 'event', `stage IN ('gathering', 'event')`, 50, CLAIM.interval);
}

/**
 * Deaths are worth an email only if the contact has heard nothing else of the endpoint for a day. If an outage
 * began with such an email, that is its one email of failure.
 */
export async function markNoticesPublished(
  db: EntityManager,
  notices: Notice[],
  canEmail: boolean,
): Promise<void> {
  const others = `SELECT FROM notices AS other WHERE other.endpoint_seq = notices.endpoint_seq`;
  await db.query(
    `WITH decided AS (
       SELECT notices.seq, $2 AND contact_email IS NOT NULL AND deleted_at IS NULL AND CASE kind
         WHEN 'dead' THEN active AND NOT is_announced_failing AND NOT EXISTS (
           ${others} AND (other.kind <> 'dead' OR other.stage IN ('email', 'emailed'))
         )
         WHEN 'failing' THEN NOT EXISTS (
           ${others} AND other.kind = 'dead' AND other.stage IN ('email', 'emailed') AND other.created_at >= notices.since
         )
         ELSE true
       END AS is_emailed
       FROM notices JOIN endpoints ON endpoints.seq = endpoint_seq WHERE notices.seq = ANY ($1)
     )
     UPDATE notices SET stage = CASE WHEN is_emailed THEN 'email' ELSE 'done' END, due_at = CASE WHEN is_emailed THEN now() END
     FROM decided WHERE notices.seq = decided.seq AND stage = 'event'`,
    [notices.map(({ seq }) => seq), canEmail],
  );
}

/** An endpoint's emails go in order. One that is not marked is tried again after a minute. */
export async function claimNoticeToEmail(db: EntityManager): Promise<Notice | undefined> {
  const isFirst = `stage = 'email' AND NOT EXISTS (
    SELECT FROM notices AS earlier
    WHERE endpoint_seq = notices.endpoint_seq AND seq < notices.seq AND stage IN ('event', 'email')
  )`;
  return (await claim(db, 'email', isFirst, 1, `interval '1 minute'`))[0];
}

export async function markNoticeEmailed(db: EntityManager, { seq }: Notice): Promise<void> {
  await db.query(`UPDATE notices SET stage = 'emailed', due_at = NULL WHERE seq = $1`, [seq]);
}
