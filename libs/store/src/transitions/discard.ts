// Neither statement raises the serial, so the letter on the dead-letter topic can replay a restored delivery.
import type { EntityManager } from 'typeorm';
import type { DeliveryKey } from './open-deliveries.js';

type Letter = DeliveryKey & { serial?: number };

const LETTERS = `
  json_to_recordset($1) AS letter (endpoint int, event bigint, serial int)
  WHERE event_seq = event AND endpoint_seq = endpoint AND delivery.serial = coalesce(letter.serial, delivery.serial)`;

/** Gives how many were still dead. */
export async function discardDeadLetters(
  db: EntityManager,
  letters: Letter[],
  jobId?: string,
): Promise<number> {
  const [, count] = await db.query<[unknown, number]>(
    `UPDATE finished_deliveries AS delivery SET
       status = 'cancelled', cancel_reason = 'discarded', discarded_by = $2,
       former_dead_reason = dead_reason, former_finished_at = finished_at, former_letter_due_at = dead_letter_due_at,
       dead_reason = NULL, finished_at = now(), dead_letter_due_at = NULL
     FROM ${LETTERS} AND dead_reason IS NOT NULL`,
    [JSON.stringify(letters), jobId],
  );
  return count;
}

/** Makes discarded deliveries the dead letters that they were. Gives how many were still discarded. */
export async function restoreDeadLetters(db: EntityManager, letters: Letter[]): Promise<number> {
  const [, count] = await db.query<[unknown, number]>(
    `UPDATE finished_deliveries AS delivery SET
       status = 'dead', cancel_reason = NULL, discarded_by = NULL,
       dead_reason = former_dead_reason, finished_at = former_finished_at, dead_letter_due_at = former_letter_due_at,
       former_dead_reason = NULL, former_finished_at = NULL, former_letter_due_at = NULL
     FROM ${LETTERS} AND former_dead_reason IS NOT NULL`,
    [JSON.stringify(letters)],
  );
  return count;
}
