// A partition has one row. Its `version` rises with every record that is stored, even one ahead of the position, so a
// reader can tell when Postgres has lost any. It ends the primary key, so the row is the last of its entries in the
// index. A held snapshot keeps all the earlier ones, and looking from the end reads none of them.
import { IsNull, type EntityManager } from 'typeorm';
import type { Gap, LogPosition, SourcePosition, TopicPartition } from '#core';
import { SourceGap } from '../entities/source-gap.js';
import { Routine } from '../sql/routine.js';

/** A reader's knowledge that a partition's row has reached this version. */
export interface PositionReader extends TopicPartition {
  knownVersion: number;
}

/** It has no offset if its records went ahead of one that is still to be stored. */
export type PositionMove = PositionReader & Partial<SourcePosition> & { newVersion: number };

const POSITION = {
  columns: 'next_offset, last_timestamp, last_checksum, last_epoch',
  values: `"offset", (mark ->> 'timestamp')::bigint, (mark ->> 'checksum')::bigint, (mark ->> 'leaderEpoch')::int`,
};
const GIVEN = `given (topic text, partition int, "offset" bigint, mark json, "logId" text, "historyEnd" bigint, "newVersion" bigint)`;

const storedOf = (column: string, place: string): string => `(
  SELECT ${column} FROM source_positions WHERE topic = ${place}.topic AND partition = ${place}.partition
  ORDER BY version DESC LIMIT 1
)`;

/**
 * SQL for a routine, that moves the positions in a parameter. One that another process has just moved may stay as that
 * one left it. Its reader's next write then finds that it went back.
 */
export function movePositions(parameter: string, condition = 'true'): string {
  return `
    UPDATE source_positions SET version = "newVersion", (${POSITION.columns}) = (
      SELECT ${POSITION.values} WHERE "offset" IS NOT NULL UNION ALL SELECT ${POSITION.columns} WHERE "offset" IS NULL
    )
    FROM (SELECT *, ${storedOf('ctid', 'given')} AS address FROM json_to_recordset(${parameter}) AS ${GIVEN} OFFSET 0) AS moved
    WHERE ctid = address AND ${condition}`;
}

const SAVE_POSITIONS = new Routine({ name: 'save_positions', takes: ['json'], sql: movePositions('$1') });

/** SQL that inserts the positions in `$1`, each with its log. */
const INSERT_IN_LOG = `
  INSERT INTO source_positions (topic, partition, ${POSITION.columns}, log_id, history_end)
  SELECT topic, partition, ${POSITION.values}, "logId", "historyEnd" FROM json_to_recordset($1) AS ${GIVEN}`;

/** SQL for those of the readers in a parameter that believe more to be stored than is. */
export const positionsThatWentBack = (parameter: string): string => `
  SELECT topic, partition FROM json_to_recordset(${parameter}) AS reader (topic text, partition int, "knownVersion" bigint)
  WHERE "knownVersion" > coalesce(${storedOf('version', 'reader')}, -1)`;

export async function hasPositionGoneBack(db: EntityManager, readers: PositionReader[]): Promise<boolean> {
  const behind = await db.query<unknown[]>(positionsThatWentBack('$1'), [JSON.stringify(readers)]);
  return behind.length > 0;
}

export async function savePositions(db: EntityManager, positions: PositionMove[]): Promise<void> {
  if (positions.length > 0) await SAVE_POSITIONS.run(db, [JSON.stringify(positions)]);
}

export async function storedPosition(
  db: EntityManager,
  { topic, partition }: TopicPartition,
): Promise<LogPosition | undefined> {
  const [position] = await db.query<LogPosition[]>(
    `SELECT topic, partition, next_offset AS "offset", log_id AS "logId", history_end AS "historyEnd",
       CASE WHEN last_timestamp IS NOT NULL THEN
         json_build_object('timestamp', last_timestamp, 'checksum', last_checksum, 'leaderEpoch', last_epoch)
       END AS mark
     FROM source_positions WHERE topic = $1 AND partition = $2 ORDER BY version DESC LIMIT 1`,
    [topic, partition],
  );
  return position;
}

const REPLACE = `
  WITH inserted AS (
    ${INSERT_IN_LOG} WHERE ${storedOf('true', 'given')} IS NULL ON CONFLICT DO NOTHING RETURNING version
  ), updated AS (
    UPDATE source_positions AS stored
    SET (${POSITION.columns}, log_id, history_end, version) = (${POSITION.values}, "logId", "historyEnd", version + 1)
    FROM json_to_recordset($1) AS ${GIVEN}
    WHERE (stored.topic, stored.partition) = (given.topic, given.partition) AND next_offset = $2 AND log_id IS NOT DISTINCT FROM $3
    RETURNING version
  )
  TABLE inserted UNION ALL TABLE updated`;

/**
 * Stores a position that was checked against its log, with the gaps before it, and gives its version. It stores nothing
 * if another process has moved the position from `checked` meanwhile, so that each gap is stored once.
 */
export function replacePosition(
  db: EntityManager,
  checked: LogPosition | undefined,
  { position, gaps }: { position: LogPosition; gaps: Gap[] },
): Promise<number | undefined> {
  return db.transaction(async (db) => {
    const [replaced] = await db.query<{ version: number }[]>(REPLACE, [
      JSON.stringify([position]),
      checked?.offset,
      checked?.logId,
    ]);
    if (replaced) await storeGaps(db, gaps);
    return replaced?.version;
  });
}

export async function storeGaps(db: EntityManager, gaps: Gap[]): Promise<void> {
  if (gaps.length > 0) {
    await db.insert(
      SourceGap,
      gaps.map((gap) => ({ ...gap })),
    );
  }
}

export async function attachedSources(db: EntityManager): Promise<string[]> {
  const rows = await db.query<{ topic: string }[]>(`SELECT topic FROM sources`);
  return rows.map(({ topic }) => topic);
}

export interface Attachment {
  positions: LogPosition[];
  /** Set if a partition could not be looked at. One with no position then starts at this time, and not at offset 0. */
  historyBefore: Date | null;
}

/** Records where a source starts, unless another process has. */
export async function attachSource(db: EntityManager, topic: string, attachment?: Attachment): Promise<void> {
  await db.query(
    `WITH attached AS (INSERT INTO sources (topic, history_before) VALUES ($2, $3) ON CONFLICT DO NOTHING RETURNING topic)
     ${INSERT_IN_LOG} WHERE EXISTS (SELECT FROM attached)`,
    [JSON.stringify(attachment?.positions ?? []), topic, attachment?.historyBefore],
  );
}

export async function historyBefore(db: EntityManager, topic: string): Promise<Date | null> {
  const [source] = await db.query<{ time: Date | null }[]>(
    `SELECT history_before AS time FROM sources WHERE topic = $1`,
    [topic],
  );
  return source?.time ?? null;
}

export function countOpenGaps(db: EntityManager): Promise<number> {
  return db.countBy(SourceGap, { acknowledgedAt: IsNull() });
}
