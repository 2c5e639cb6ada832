import type { EntityManager } from 'typeorm';

/** The condition of the index of retries by step. */
export const IS_RETRYING = `status = 'retrying' AND steps_used >= 0`;

export const MOST_STEPS_USED = `coalesce((SELECT steps_used FROM open_deliveries WHERE ${IS_RETRYING} ORDER BY steps_used DESC LIMIT 1), 0)`;

/** By any retrying delivery. After a change of schedule, it can be more than the schedule has. */
export async function mostStepsUsed(db: EntityManager): Promise<number> {
  const [{ most }] = await db.query<[{ most: number }]>(`SELECT ${MOST_STEPS_USED} AS most`);
  return most;
}
