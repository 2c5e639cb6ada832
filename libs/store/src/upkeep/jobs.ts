// A job has a part for each endpoint that it touches, so that one which takes its work slowly holds up no other.
import type { EntityManager } from 'typeorm';
import { Job } from '../entities/job.js';

export interface JobPart {
  /** 0 in a job that works on events. */
  endpoint: number;
  /** The seq of the last event that has been looked at. */
  cursor: number;
}

const FINISHED_KEPT_PER_TENANT = 1000;

/**
 * Tenants take turns in the order of their names. This is the longest-waiting job of the next one after `lastTenant`,
 * of the jobs that no process is working on.
 */
export async function nextDueJob(
  db: EntityManager,
  lastTenant: string | null,
): Promise<Pick<Job, 'seq' | 'status' | 'tenant'> | undefined> {
  const [job] = await db.query<Pick<Job, 'seq' | 'status' | 'tenant'>[]>(
    `SELECT seq, status, tenant FROM jobs WHERE step_due_at <= now()
     ORDER BY coalesce(tenant, '') <= $1, coalesce(tenant, ''), step_due_at LIMIT 1 FOR UPDATE SKIP LOCKED`,
    [lastTenant ?? ''],
  );
  return job;
}

/**
 * Removes a tenant's oldest finished jobs, but for its erasures, which stay as proof until they expire. Dry runs are
 * counted apart, so that they do not push out a discard that can still be undone.
 */
export async function trimJobs(db: EntityManager, tenant: string): Promise<void> {
  await db.query(
    `DELETE FROM jobs WHERE seq = ANY (ARRAY(
       SELECT seq FROM (
         SELECT seq, row_number() OVER (PARTITION BY is_dry_run ORDER BY finished_at DESC) AS place
         FROM jobs WHERE tenant = $1 AND step_due_at IS NULL AND kind <> 'erase'
       ) AS finished WHERE place > ${FINISHED_KEPT_PER_TENANT}
     ))`,
    [tenant],
  );
}

export async function removeJobParts(db: EntityManager, id: string): Promise<void> {
  await db.query(`DELETE FROM job_parts WHERE job_seq = (SELECT seq FROM jobs WHERE id = $1)`, [id]);
}

/** Locks a job for one step. Null if another process has it, or has moved it on. */
export function takeJob(
  transaction: EntityManager,
  { seq, status }: Pick<Job, 'seq' | 'status'>,
): Promise<Job | null> {
  return transaction
    .createQueryBuilder(Job, 'job')
    .where('job.stepDueAt <= now()')
    .andWhere({ seq, status })
    .setLock('pessimistic_write')
    .setOnLocked('skip_locked')
    .getOne();
}

export async function addJobParts(
  db: EntityManager,
  job: number,
  endpoints: number[],
  cursor: number,
): Promise<void> {
  await db.query(`INSERT INTO job_parts (job_seq, endpoint_seq, cursor) SELECT $1, unnest($2::int[]), $3`, [
    job,
    endpoints,
    cursor,
  ]);
}

export function dueJobParts(db: EntityManager, job: number, limit: number): Promise<JobPart[]> {
  return db.query(
    `SELECT endpoint_seq AS endpoint, cursor FROM job_parts
     WHERE job_seq = $1 AND step_due_at <= now() ORDER BY step_due_at LIMIT $2`,
    [job, limit],
  );
}

/** A part with a null cursor is finished. Gives when the job's next step is due, or null if it has no part left. */
export async function moveJobParts(
  db: EntityManager,
  job: number,
  moves: { endpoint: number; cursor: number | null; waitMs: number }[],
): Promise<Date | null> {
  await db.query(
    `WITH move AS (SELECT * FROM json_to_recordset($2) AS move (endpoint int, cursor bigint, "waitMs" int)),
     finished AS (
       DELETE FROM job_parts USING move WHERE job_seq = $1 AND endpoint_seq = endpoint AND move.cursor IS NULL
     )
     UPDATE job_parts SET cursor = move.cursor, step_due_at = now() + "waitMs" * interval '1 millisecond'
     FROM move WHERE job_seq = $1 AND endpoint_seq = endpoint AND move.cursor IS NOT NULL`,
    [job, JSON.stringify(moves)],
  );
  const [next] = await db.query<{ due: Date }[]>(
    `SELECT greatest(step_due_at, now()) AS due FROM job_parts WHERE job_seq = $1 ORDER BY step_due_at LIMIT 1`,
    [job],
  );
  return next?.due ?? null;
}
