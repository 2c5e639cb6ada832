// Events and first successes are partitioned by the events' seqs, which follow the clock. The table `partitions` lists
// each pair. Rows that have no open partition go to the lasting tables, so a missing partition refuses nothing.
import type { EntityManager } from 'typeorm';
import { HOUR, MINUTE, SECOND } from '#core';
import { freeIds } from '../events/event-ids.js';
import { freeTags } from '../events/event-tags.js';
import { asRetentionStep } from '../sql/locks.js';

const SEQ_EPOCH = `'2026-01-01Z'::timestamptz`;
const SEQS_PER_SECOND = 2 ** 20;

/**
 * A seq is this plus a counter. The clock keeps a restored database from giving an old seq to a new event, which a
 * result that was waiting to be stored would then mark as delivered. It stays below 2^53 for 270 years.
 */
export const CLOCK_PART_OF_SEQ = `(extract(epoch FROM now() - ${SEQ_EPOCH})::bigint * ${SEQS_PER_SECOND})`;

/** More would slow each lookup, and fewer would keep history for longer than it is wanted. */
const PARTITIONS_PER_RETENTION = 16;
const NARROWEST_MS = MINUTE;
/** How long after its last event a partition still takes that event's successes. */
const LONGEST_GRACE_MS = HOUR;

const PARTITIONED_TABLES = ['recent_events', 'first_successes'];
/** Others wait behind a request for an exclusive lock, so it gives way soon, as to a running `pg_dump`. */
const GIVE_WAY = `SET LOCAL lock_timeout = '200ms'`;

/** SQL for whether rows with this seq may be written to the partitioned tables. */
export function hasOpenPartition(seq: string): string {
  return `(SELECT coalesce(range_agg(int8range(first_seq, end_seq)), '{}') FROM partitions WHERE closes_at > now()) @> ${seq}`;
}

/** Makes the next partition well before it is needed. Under a retention of a few minutes, it makes none. */
export async function addPartition(db: EntityManager, retentionMs: number): Promise<void> {
  const widthMs = retentionMs / PARTITIONS_PER_RETENTION;
  const width = Math.round(widthMs / SECOND) * SEQS_PER_SECOND;
  await asRetentionStep(db, async (transaction) => {
    // One that was made for a much longer retention would keep its rows for too long.
    await transaction.query(
      `UPDATE partitions SET closes_at = now() WHERE closes_at > now() AND end_seq - first_seq > $1`,
      [2 * width],
    );
    const [{ now, covered }] = await transaction.query<[{ now: number; covered: number }]>(
      `SELECT ${CLOCK_PART_OF_SEQ} + last_value AS now, (SELECT coalesce(max(end_seq), 0) FROM partitions) AS covered
       FROM acceptance_order`,
    );
    if (widthMs < NARROWEST_MS || covered > now + width / 2) return;
    const first = Math.max(covered, now);
    const end = first + width;
    await transaction.query(GIVE_WAY);
    for (const table of PARTITIONED_TABLES) {
      // Attaching a table takes a weaker lock than creating it as a partition.
      await transaction.query(`
        CREATE TABLE ${table}_${first} (LIKE ${table} INCLUDING ALL);
        ALTER TABLE ${table} ATTACH PARTITION ${table}_${first} FOR VALUES FROM (${first}) TO (${end})`);
    }
    const secondsOpen = (end - now) / SEQS_PER_SECOND + Math.min(widthMs, LONGEST_GRACE_MS) / SECOND;
    await transaction.query(
      `INSERT INTO partitions (first_seq, end_seq, closes_at) VALUES ($1, $2, now() + $3 * interval '1 second')`,
      [first, end, secondsOpen],
    );
  });
}

const EVENT_COLUMNS =
  'seq, accepted_at, revision, published_at, erased_at, tenant, id, type, key, trace, body, channels, tags, deliver_at, cancelled_at';

/** In each of these, `$1` and `$2` are the first seq of a range and the one after its last. */
const inRange = (column: string): string => `${column} >= $1 AND ${column} < $2`;

/** The tables whose rows keep their events. */
const OUTLASTING = ['open_deliveries', 'finished_deliveries', 'pending_fan_outs'];

const seqAtLimit = (table: string, column: string): string =>
  `(SELECT ${column} FROM ${table} WHERE ${inRange(column)} ORDER BY ${column} OFFSET $3 LIMIT 1)`;

// One event can have thousands of deliveries, and after a retention was cut, a range has lasting rows of other events too.
const SEQS_AFTER_LIMIT = [...OUTLASTING, 'separate_attempts'].map(
  (table) => `${seqAtLimit(table, 'event_seq')} + 1`,
);
const END_OF_STEP = `
  SELECT least($2, ${seqAtLimit('recent_events', 'seq')}, ${SEQS_AFTER_LIMIT.join()}) AS "upTo"`;

const KEEP_NEEDED_EVENTS = `
  WITH needed AS (
    DELETE FROM recent_events WHERE ${inRange('seq')} AND seq = ANY (ARRAY(
      ${OUTLASTING.map((table) => `SELECT event_seq FROM ${table} WHERE ${inRange('event_seq')}`).join(' UNION ')}
    ))
    RETURNING ${EVENT_COLUMNS}
  )
  INSERT INTO lasting_events (${EVENT_COLUMNS}) TABLE needed`;

const EXPIRING = `(SELECT * FROM recent_events WHERE ${inRange('seq')})`;

// A request that was repeated leaves an attempt beside a first success.
const CLEAR = `
  WITH repeats AS (
    DELETE FROM separate_attempts AS attempt WHERE ${inRange('event_seq')}
      AND (SELECT true FROM first_successes WHERE event_seq = attempt.event_seq AND endpoint_seq = attempt.endpoint_seq)
  ), untagged AS (${freeTags(EXPIRING)})
  ${freeIds(EXPIRING)}`;

// A database that was filled by logical replication lists the partitions, but has their rows in a default one.
const DELETE_ROWS = `
  WITH successes AS (DELETE FROM first_successes WHERE ${inRange('event_seq')})
  DELETE FROM recent_events WHERE ${inRange('seq')}`;

/**
 * Keeps retention from passing any event until the transaction ends. An event that it has passed has lost its id, and
 * must gain no delivery. Take this before any other lock.
 */
export async function holdPartitions(transaction: EntityManager): Promise<void> {
  await transaction.query('SELECT FROM partitions FOR KEY SHARE');
}

/**
 * Takes one step in removing the oldest partition that closed before a time. The steps move the events that are
 * still needed to `lasting_events` and free the others' ids, and the last one drops the tables.
 */
export function expirePartition(
  db: EntityManager,
  { before, limit }: { before: Date; limit: number },
): Promise<{ removed: number; hasMore: boolean }> {
  return asRetentionStep(db, async (transaction) => {
    // One that has lost ids is finished, even if the retention has been raised since.
    const [partition] = await transaction.query<
      { first: number; end: number; from: number; exists: boolean }[]
    >(
      `SELECT first_seq AS first, end_seq AS end, greatest(cleared_to, first_seq) AS from,
         to_regclass('recent_events_' || first_seq) IS NOT NULL AS exists
       FROM partitions WHERE closes_at < $1 OR cleared_to > 0 ORDER BY first_seq LIMIT 1 FOR UPDATE`,
      [before],
    );
    if (!partition) return { removed: 0, hasMore: false };
    const { first, end, from, exists } = partition;
    if (from === end) {
      await drop(transaction, first);
      return { removed: 0, hasMore: true };
    }
    const [{ upTo }] = await transaction.query<[{ upTo: number }]>(END_OF_STEP, [from, end, limit]);
    await transaction.query(KEEP_NEEDED_EVENTS, [from, upTo]);
    const [, removed] = await transaction.query<[unknown, number]>(CLEAR, [from, upTo]);
    if (!exists) await transaction.query(DELETE_ROWS, [from, upTo]);
    await transaction.query(`UPDATE partitions SET cleared_to = $2 WHERE first_seq = $1`, [first, upTo]);
    return { removed, hasMore: true };
  });
}

async function drop(transaction: EntityManager, first: number): Promise<void> {
  await transaction.query(`${GIVE_WAY}; LOCK TABLE ONLY recent_events, ONLY first_successes`);
  await transaction.query(
    `DROP TABLE IF EXISTS ${PARTITIONED_TABLES.map((table) => `${table}_${first}`).join()}`,
  );
  await transaction.query(`DELETE FROM partitions WHERE first_seq = $1`, [first]);
}
