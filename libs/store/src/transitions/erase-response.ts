import type { EntityManager } from 'typeorm';
import { isInOwnWords, type Exchange, type FailureCode } from '#core';
import { AT, type AttemptKey } from '../search/search-attempts.js';
import { lockErasure } from '../sql/locks.js';

const OF_DELIVERY = 'event_seq = $1 AND endpoint_seq = $2';
const OF_ATTEMPT = `${OF_DELIVERY} AND ${AT} = $3`;

/** One sentence has one code, since dead letters are grouped by their errors. */
const errorFor = (code: FailureCode | null): string => `The details were erased (${code ?? 'no code'}).`;

/**
 * Puts `replacement` in place of an attempt's response, and removes the response's headers and any error that can quote
 * it. The rest of the attempt stays. False if there is no such attempt.
 */
export async function eraseResponse(
  transaction: EntityManager,
  { event, endpoint, at }: AttemptKey,
  replacement: string,
): Promise<boolean> {
  await lockErasure(transaction);
  const key = [event, endpoint, at];
  const [attempt] = await transaction.query<
    { exchange: Exchange | null; error: string | null; code: FailureCode | null }[]
  >(`SELECT exchange, error, failure_code AS code FROM attempts WHERE ${OF_ATTEMPT}`, key);
  if (!attempt) return false;

  const { exchange, error, code } = attempt;
  for (const table of ['first_successes', 'separate_attempts']) {
    await transaction.query(`UPDATE ${table} SET excerpt = $4, truncated = false WHERE ${OF_ATTEMPT}`, [
      ...key,
      Buffer.from(replacement),
    ]);
  }
  if (exchange?.response) {
    await transaction.query(`UPDATE separate_attempts SET exchange = $4 WHERE ${OF_ATTEMPT}`, [
      ...key,
      JSON.stringify({ ...exchange, response: [] }),
    ]);
  }
  if (error === null || isInOwnWords(code)) return true;

  await transaction.query(
    `UPDATE separate_attempts SET error = $4, failure_details = NULL WHERE ${OF_ATTEMPT}`,
    [...key, errorFor(code)],
  );
  // In this order, since the delivery may be moving from the first to the second.
  for (const table of ['open_deliveries', 'finished_deliveries']) {
    await transaction.query(
      `UPDATE ${table} SET last_error = $4, failure_details = NULL WHERE ${OF_DELIVERY} AND last_error = $3`,
      [event, endpoint, error, errorFor(code)],
    );
  }
  return true;
}
