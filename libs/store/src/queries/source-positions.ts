import type { EntityManager } from 'typeorm';
import type { TopicPartition } from '#core';

/** Where reading goes on. Everything before it is stored. */
export interface SourcePosition extends TopicPartition {
  offset: number;
  /** That of the record before it. Null if nothing has been read since the source was attached. */
  timestamp: number | null;
}

/** SQL that saves the positions in a parameter. */
export function upsertPositions(parameter: string, condition = 'true'): string {
  return `
    INSERT INTO source_positions (topic, partition, next_offset, last_timestamp)
    SELECT * FROM json_to_recordset(${parameter}) AS position (topic text, partition int, "offset" bigint, "timestamp" bigint)
    WHERE ${condition}
    ON CONFLICT (topic, partition) DO UPDATE SET next_offset = excluded.next_offset, last_timestamp = excluded.last_timestamp`;
}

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

export function storedPositions(db: EntityManager, topics: string[]): Promise<SourcePosition[]> {
  return db.query(
    `SELECT topic, partition, next_offset AS "offset", last_timestamp AS "timestamp" FROM source_positions WHERE topic = ANY($1)`,
    [topics],
  );
}

export async function attachedSources(db: EntityManager): Promise<string[]> {
  const rows = await db.query<{ topic: string }[]>(`SELECT topic FROM sources`);
  return rows.map(({ topic }) => topic);
}

/** Records where a source starts, unless another process has. A partition with no position is read from its start. */
export async function attachSource(
  db: EntityManager,
  topic: string,
  starts: SourcePosition[],
): Promise<void> {
  await db.query(
    `WITH attached AS (INSERT INTO sources VALUES ($1) ON CONFLICT DO NOTHING RETURNING topic)
     INSERT INTO source_positions (topic, partition, next_offset)
     SELECT topic, partition, "offset" FROM attached, json_to_recordset($2) AS start (partition int, "offset" bigint)`,
    [topic, JSON.stringify(starts)],
  );
}
