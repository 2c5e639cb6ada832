import { IsNull, type EntityManager } from 'typeorm';
import type { Gap, LogPosition, SourcePosition, TopicPartition } from '#core';
import { SourceGap } from '../entities/source-gap.js';

const POSITION = {
  columns: 'topic, partition, next_offset, last_timestamp, last_checksum, last_epoch',
  values: `topic, partition, "offset", (mark ->> 'timestamp')::bigint, (mark ->> 'checksum')::bigint, (mark ->> 'leaderEpoch')::int`,
};
const GIVEN = `given (topic text, partition int, "offset" bigint, mark json, "logId" text, "historyEnd" bigint)`;
const MOVE = `next_offset = excluded.next_offset, last_timestamp = excluded.last_timestamp,
  last_checksum = excluded.last_checksum, last_epoch = excluded.last_epoch`;

/** SQL that saves the positions in a parameter. */
export function upsertPositions(parameter: string, condition = 'true'): string {
  return `
    INSERT INTO source_positions (${POSITION.columns})
    SELECT ${POSITION.values} FROM json_to_recordset(${parameter}) AS ${GIVEN}
    WHERE ${condition}
    ON CONFLICT (topic, partition) DO UPDATE SET ${MOVE}`;
}

/** SQL that inserts the positions in `$1`, each with its log. */
const INSERT_IN_LOG = `
  INSERT INTO source_positions (${POSITION.columns}, log_id, history_end)
  SELECT ${POSITION.values}, "logId", "historyEnd" FROM json_to_recordset($1) AS ${GIVEN}`;

/** SQL for those of the readers in a parameter that believe more to be stored than is. */
export const positionsThatWentBack = (parameter: string): string => `
  SELECT topic, partition FROM json_to_recordset(${parameter}) AS reader (topic text, partition int, "storedUpTo" bigint)
  WHERE "storedUpTo" > coalesce((
    SELECT next_offset FROM source_positions WHERE topic = reader.topic AND partition = reader.partition
  ), 0)`;

export async function hasPositionGoneBack(
  db: EntityManager,
  readers: (TopicPartition & { storedUpTo: number })[],
): Promise<boolean> {
  const behind = await db.query<unknown[]>(positionsThatWentBack('$1'), [JSON.stringify(readers)]);
  return behind.length > 0;
}

export async function savePositions(db: EntityManager, positions: SourcePosition[]): Promise<void> {
  if (positions.length > 0) await db.query(upsertPositions('$1'), [JSON.stringify(positions)]);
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
     FROM source_positions WHERE topic = $1 AND partition = $2`,
    [topic, partition],
  );
  return position;
}

/**
 * Stores a position that was checked against its log, with the gaps before it. It stores nothing and gives false if
 * another process has moved the position from `checked` meanwhile, so that each gap is stored once.
 */
export function replacePosition(
  db: EntityManager,
  checked: LogPosition | undefined,
  { position, gaps }: { position: LogPosition; gaps: Gap[] },
): Promise<boolean> {
  return db.transaction(async (db) => {
    const replaced = await db.query<unknown[]>(
      `${INSERT_IN_LOG}
       ON CONFLICT (topic, partition) DO UPDATE SET ${MOVE}, log_id = excluded.log_id, history_end = excluded.history_end
       WHERE source_positions.next_offset = $2 AND source_positions.log_id IS NOT DISTINCT FROM $3
       RETURNING topic`,
      [JSON.stringify([position]), checked?.offset, checked?.logId],
    );
    if (replaced.length > 0) await storeGaps(db, gaps);
    return replaced.length > 0;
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
