import type { EntityManager } from 'typeorm';
import { VERSION } from '#core';
import { reasonOf } from '#runtime';
import { givingWay, retryForLocks } from './give-way.js';
import { ensureIndex } from './index-step.js';
import {
  BASELINE_VERSION,
  type BackfillStep,
  type OnlineMigration,
  type Progress,
  type Step,
} from './online-migration.js';

const ROWS_PER_BATCH = 1000;
/** An `alter` step may hold a lock that stops all writes. One that takes longer than this is reading rows. */
const ALTER_TIMEOUT = '2s';

/** Does a part of a step, given where the part before it ended. It gives its own end, or null if the step is done. */
type Part = (transaction: EntityManager, after: string | null) => Promise<string | null>;

/**
 * Applies one migration, from wherever it has got to. Its progress commits with each part of the work, under a lock on
 * its row. So a process can be killed at any time, and several can run it at once.
 */
export async function applyOnline(
  db: EntityManager,
  url: string,
  { version, name, usableFrom = BASELINE_VERSION, steps }: OnlineMigration,
  report: Progress,
): Promise<void> {
  await db.query(
    `INSERT INTO schema_versions (version, name, usable_from, started_by)
     SELECT $1, $2, $3, $4 WHERE NOT EXISTS (SELECT FROM schema_versions WHERE version = $1) ON CONFLICT DO NOTHING`,
    [version, name, usableFrom, VERSION],
  );
  const [{ stepsDone }] = await db.query<[{ stepsDone: number }]>(
    `SELECT steps_done AS "stepsDone" FROM schema_versions WHERE version = $1`,
    [version],
  );
  for (const [number, step] of steps.entries()) {
    if (number < stepsDone) continue;
    const title = `${name}, step ${number + 1} of ${steps.length} (${step.kind})`;
    report(`Running ${title}.`);
    try {
      const part = await retryForLocks(() => beginStep(db, url, step), report);
      while (await retryForLocks(() => advance(db, version, number, part), report));
    } catch (error) {
      const advice = 'What it has done so far is kept, and `hookline migrate` goes on from there.';
      throw new Error(`The migration ${title} failed: ${reasonOf(error)}. ${advice}`, { cause: error });
    }
  }
  await db.query(
    `UPDATE schema_versions SET finished_at = now() WHERE version = $1 AND finished_at IS NULL`,
    [version],
  );
}

/** Runs the next part of a step, unless another process has finished the step. It says whether any is left. */
function advance(db: EntityManager, version: number, step: number, part: Part): Promise<boolean> {
  return givingWay(db, async (transaction) => {
    const [progress] = await transaction.query<{ after: string | null }[]>(
      `SELECT backfilled_to::text AS after FROM schema_versions WHERE version = $1 AND steps_done = $2 FOR UPDATE`,
      [version, step],
    );
    if (!progress) return false;
    const end = await part(transaction, progress.after);
    await transaction.query(
      `UPDATE schema_versions SET steps_done = $2, backfilled_to = $3 WHERE version = $1`,
      [version, end === null ? step + 1 : step, end],
    );
    return end !== null;
  });
}

/** Does what a step needs outside a transaction, and gives the rest. */
async function beginStep(db: EntityManager, url: string, step: Step): Promise<Part> {
  switch (step.kind) {
    case 'alter':
      return statements(step.sql, ALTER_TIMEOUT);
    case 'validate':
      return statements(`ALTER TABLE ${step.table} VALIDATE CONSTRAINT ${step.constraint}`, '0');
    case 'backfill':
      return batches(db, step);
    case 'index':
      await ensureIndex(db, url, step);
      return () => Promise.resolve(null);
  }
}

function statements(sql: string, timeout: string): Part {
  return async (transaction) => {
    await transaction.query(`SET LOCAL statement_timeout = '${timeout}'`);
    await transaction.query(sql);
    return null;
  };
}

async function batches(db: EntityManager, { table, key, set, where }: BackfillStep): Promise<Part> {
  // The end is fixed now, or the backfill of a busy table might never catch up.
  const [{ beforeFirst, last }] = await db.query<[{ beforeFirst: string | null; last: string | null }]>(
    `SELECT (min(${key}) - 1)::text AS "beforeFirst", max(${key})::text AS last FROM ${table}`,
  );
  const inRange = `${key} > $1::bigint AND ${key} <= $2::bigint`;
  return async (transaction, after) => {
    const start = after ?? beforeFirst;
    const [{ end }] = await transaction.query<[{ end: string | null }]>(
      `SELECT max(${key})::text AS end
       FROM (SELECT ${key} FROM ${table} WHERE ${inRange} ORDER BY ${key} LIMIT ${ROWS_PER_BATCH}) AS batch`,
      [start, last],
    );
    if (end !== null) {
      await transaction.query(`UPDATE ${table} SET ${set} WHERE ${inRange} AND (${where})`, [start, end]);
    }
    return end;
  };
}
