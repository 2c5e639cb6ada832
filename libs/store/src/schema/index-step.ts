import { setTimeout as sleep } from 'node:timers/promises';
import type { EntityManager } from 'typeorm';
import { SECOND } from '#core';
import { UNDEFINED_TABLE, sqlStateOf } from '../errors.js';
import { buildIndex, indexState, type IndexDefinition } from '../sql/concurrent-index.js';
import { lockIndexBuilds } from '../sql/locks.js';
import { givingWay } from './give-way.js';

/** Builds the index unless it is there, and repairs an index that an interrupted build has left invalid. */
export function ensureIndex(db: EntityManager, url: string, index: IndexDefinition): Promise<void> {
  // Two builds on one table would deadlock. A session's lock would not survive PgBouncer, so an idle transaction holds it.
  return givingWay(db, async (guard) => {
    await lockIndexBuilds(guard);
    // Postgres ends the transaction if this process freezes. A SELECT would take a snapshot, which the build would wait for.
    const heartbeat = setInterval(() => void guard.query('SHOW jit').catch(() => undefined), SECOND);
    try {
      const partitioned = await db.query<unknown[]>(
        `SELECT FROM pg_class WHERE oid = $1::regclass AND relkind = 'p'`,
        [index.table],
      );
      await (partitioned.length > 0 ? ensureOnPartitions : ensureOnTable)(db, url, index);
    } finally {
      clearInterval(heartbeat);
    }
  });
}

async function ensureOnTable(db: EntityManager, url: string, index: IndexDefinition): Promise<void> {
  for (;;) {
    const state = await indexState(db, index);
    if (state === 'ready') return;
    // Postgres goes on with the build of a process that was killed.
    await (state === 'building' ? sleep(SECOND) : buildIndex(url, index, state));
  }
}

/** Postgres builds concurrently only on a partition. The parent's index becomes valid when the last one is attached. */
async function ensureOnPartitions(db: EntityManager, url: string, index: IndexDefinition): Promise<void> {
  const { name, table, on } = index;
  const alter = (sql: string): Promise<unknown> => givingWay(db, (transaction) => transaction.query(sql));
  while ((await indexState(db, index)) !== 'ready') {
    await alter(`CREATE INDEX IF NOT EXISTS ${name} ON ONLY ${table} ${on}`);
    const lacking = await db.query<{ partition: string; oid: string }[]>(
      `SELECT inhrelid::regclass::text AS partition, inhrelid::text AS oid FROM pg_inherits WHERE inhparent = $1::regclass
         AND inhrelid NOT IN (SELECT indrelid FROM pg_inherits JOIN pg_index ON indexrelid = inhrelid WHERE inhparent = $2::regclass)`,
      [table, name],
    );
    for (const { partition, oid } of lacking) {
      // Postgres cuts a name at 63 bytes.
      const part = { name: `${name.slice(0, 50)}_${oid}`, table: partition, on };
      try {
        await ensureOnTable(db, url, part);
        await alter(`ALTER INDEX ${name} ATTACH PARTITION ${part.name}`);
      } catch (error) {
        // Retention has dropped the partition.
        if (sqlStateOf(error) !== UNDEFINED_TABLE) throw error;
      }
    }
    // If the last partition to lack it was dropped, nothing is left to make the index valid.
    if (lacking.length === 0 && (await indexState(db, index)) !== 'ready') await alter(`DROP INDEX ${name}`);
  }
}
