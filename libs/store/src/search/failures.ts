import type { EntityManager } from 'typeorm';
import type { FailureCode, FailureDetails } from '#core';

interface CodedError {
  error: string;
  failureCode: FailureCode | null;
  failureDetails: FailureDetails | null;
}

/** The code of each of these dead letters' errors. One sentence always has one code, so one row of each is read. */
export function codesOfErrors(db: EntityManager, errors: string[]): Promise<CodedError[]> {
  return db.query(
    `SELECT error, failure_code AS "failureCode", failure_details AS "failureDetails"
     FROM unnest($1::text[]) AS error, LATERAL (
       SELECT * FROM finished_deliveries WHERE status = 'dead' AND last_error = error
       ORDER BY event_seq DESC, endpoint_seq DESC LIMIT 1
     ) AS latest`,
    [errors],
  );
}

/** The webhooks with deliveries that wait because of a fault of Hookline's own. */
export function ownFaults(db: EntityManager): Promise<{ webhookId: string; code: FailureCode }[]> {
  return db.query(
    `SELECT id AS "webhookId", code FROM endpoints JOIN (
       SELECT DISTINCT endpoint_seq, failure_code AS code FROM open_deliveries
       WHERE parked AND due_at IS NOT NULL AND failure_code LIKE 'internal.%'
     ) AS waiting ON seq = endpoint_seq
     WHERE deleted_at IS NULL ORDER BY id`,
  );
}
