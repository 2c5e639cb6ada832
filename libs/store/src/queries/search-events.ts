import type { EntityManager } from 'typeorm';
import type { Parameters } from '../parameters.js';
import { inIndexOrder, leadingColumnIs } from './index-order.js';
import { scan, type Found, type Source, type Window } from './scan.js';

export interface EventTerms extends Pick<Window, 'since' | 'until'> {
  tenant?: string;
  eventId?: string;
  type?: string;
}

/** SQL for the `size` newest events of one index, up to and including `seq`. */
export type EventIndex = (parameters: Parameters, seq: number, size: number) => string;

export function searchEvents(db: EntityManager, terms: EventTerms & Window): Promise<Found> {
  const indexes = eventIndexesFor(terms);
  const sources = (indexes.length > 0 ? indexes : [allEvents]).map((index): Source => ({
    candidates: (parameters, cursor, size) =>
      `SELECT seq AS event, 0 AS endpoint, * FROM (${index(parameters, cursor.event - 1, size)}) AS events`,
  }));
  const test = (parameters: Parameters): string => eventConditions(parameters, terms);
  return inIndexOrder(db, (transaction) => scan(transaction, { sources, test }, terms));
}

export function eventIndexesFor({ eventId, tenant, type }: EventTerms): EventIndex[] {
  if (eventId !== undefined) return [eventsNamed(eventId)];
  return Object.entries({ tenant, type }).flatMap(([column, value]) =>
    value === undefined ? [] : eventsWith(column, value),
  );
}

const allEvents: EventIndex = (parameters, seq, size) =>
  `SELECT * FROM events WHERE seq <= ${parameters.add(seq)} ORDER BY seq DESC LIMIT ${size}`;

function eventsWith(column: string, value: string): EventIndex {
  return (parameters, seq, size) => `
    SELECT * FROM events WHERE ${leadingColumnIs(column, parameters.add(value), 'text')} AND seq <= ${parameters.add(seq)}
    ORDER BY ${column} DESC, seq DESC LIMIT ${size}`;
}

/** A tenant has at most one, so they are few enough to sort. */
function eventsNamed(id: string): EventIndex {
  return (parameters, seq, size) => `
    SELECT * FROM (SELECT * FROM events WHERE id = ${parameters.add(id)} OFFSET 0) AS named
    WHERE seq <= ${parameters.add(seq)} ORDER BY seq DESC LIMIT ${size}`;
}

/** SQL that tests a row of `events`. */
export function eventConditions(
  parameters: Parameters,
  { tenant, eventId, type, since, until }: EventTerms,
): string {
  return parameters.where({
    'tenant = ?': tenant,
    'id = ?': eventId,
    'type = ?': type,
    'accepted_at >= ?': since,
    'accepted_at < ?': until,
  });
}

/** SQL that looks up and tests the event of a `candidate`. */
export function eventTest(parameters: Parameters, terms: EventTerms): string {
  const test = eventConditions(parameters, terms);
  return test === 'true' ? test : `(SELECT ${test} FROM events WHERE seq = candidate.event)`;
}
