import { expectedBody } from '../load/workload.js';
import type { Entry, Ledger } from './ledger.js';

const COUNTS = ['events', 'deliveries', 'attempts', 'bytes'] as const;

export type Usage = { tenant: string } & Record<(typeof COUNTS)[number], number>;

/** What Postgres holds at the end. Nothing expires during a run. */
interface Stored {
  ids: ReadonlyMap<string, unknown>;
  /** By tenant. */
  attempts: ReadonlyMap<string, number>;
}

/**
 * Compares each tenant's usage with the ledger. Only an event that a fault may have erased, or deleted unread, is
 * looked up in Postgres. A receiver cannot tell which attempts were stored, so those are counted there.
 */
export function miscountedUsage(ledger: Ledger, usage: Usage[], stored: Stored): string[] {
  const mayBeGone = (entry: Entry): boolean => entry.deletedFrom !== undefined || ledger.isExcused(entry);
  const counted = ledger.entries.filter((entry) => !mayBeGone(entry) || stored.ids.has(entry.id));
  const tenants = new Set([...counted, ...usage].map(({ tenant }) => tenant));
  return [...tenants].flatMap((tenant) => {
    const entries = counted.filter((entry) => entry.tenant === tenant);
    const expected = {
      events: entries.length,
      deliveries: sum(entries.map(({ deliveries }) => deliveries.length)),
      attempts: stored.attempts.get(tenant) ?? 0,
      bytes: sum(entries.map((entry) => expectedBody(entry).length)),
    };
    return COUNTS.flatMap((count) => {
      const reported = sum(usage.filter((row) => row.tenant === tenant).map((row) => row[count]));
      return reported === expected[count] ? [] : `${tenant} has ${reported} ${count}, not ${expected[count]}`;
    });
  });
}

function sum(numbers: number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}
