// An error names a cause and selects its dead letters. `support` may use only those that can quote nothing.
import type { EntityManager } from 'typeorm';
import { groupBy, isInOwnWords, withoutQuotes } from '#core';
import { codesOfErrors } from '#store';
import type { Caller } from '../access/caller.js';
import { HIDDEN } from '../access/withholding.js';
import type { Causes } from './dead-letter.schemas.js';

type Cause = Causes['data'][number];

/** Any other error matches nothing, whether or not it exists, so a search cannot confirm a guess. */
export async function errorTermOf(
  db: EntityManager,
  { key }: Caller,
  error: string | undefined,
): Promise<string | undefined> {
  if (key.role !== 'support' || error === undefined) return error;
  const [coded] = await codesOfErrors(db, [error]);
  return isInOwnWords(coded?.failureCode) ? error : HIDDEN;
}

/** Causes that differ only in what is hidden become one. */
export function unquotedCauses({ data, total, cause_count, complete }: Causes): Causes {
  const unquoted = data.map((cause) => ({
    ...cause,
    diagnosis: cause.diagnosis && withoutQuotes(cause.diagnosis),
  }));
  const alike = groupBy(unquoted, ({ reason, response_status, last_error, diagnosis }) =>
    JSON.stringify([reason, response_status, last_error, diagnosis]),
  );
  const causes = [...alike.values()].map((group) => group.reduce(merge));
  return {
    data: causes.sort((one, other) => other.count - one.count),
    total,
    cause_count: cause_count - (data.length - causes.length),
    complete,
  };
}

/** The same webhook may be in both, so `webhooks` is the larger count, which is a lower bound. */
function merge(one: Cause, other: Cause): Cause {
  return {
    ...one,
    count: one.count + other.count,
    webhooks: Math.max(one.webhooks, other.webhooks),
    first_at: one.first_at < other.first_at ? one.first_at : other.first_at,
    last_at: one.last_at > other.last_at ? one.last_at : other.last_at,
  };
}
