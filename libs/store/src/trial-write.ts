import { randomUUID } from 'node:crypto';
import type { EntityManager } from 'typeorm';
import type { Ticket } from '#core';
import { loadDeliveries } from './sending/load-deliveries.js';
import { recordAttempts } from './transitions/record-attempts.js';
import { storeEvents } from './events/store-events.js';

export type TrialStage = 'store events' | 'send events';

export interface TrialFailure {
  stage: TrialStage;
  error: unknown;
}

/** What each stage needs besides the tables that the trial writes to. */
const OTHER_TABLES: Record<TrialStage, string[]> = {
  'store events': ['api_keys', 'endpoints', 'event_types', 'rejected_records', 'sources'],
  'send events': ['handed_over', 'leases'],
};

/** No endpoint has these numbers. A success and a death go to different tables, so there is one for each. */
const [DELIVERED, DEAD] = [0, -1];

/**
 * Stores an event, loads its delivery and stores an attempt, with the statements that real ones take, and
 * rolls all of it back. Gives what failed, if anything did.
 */
export async function tryWriting(db: EntityManager): Promise<TrialFailure | undefined> {
  const runner = db.dataSource.createQueryRunner();
  let stage: TrialStage = 'store events';
  try {
    await runner.startTransaction();
    const tickets = await tryStoring(runner.manager);
    stage = 'send events';
    await trySending(runner.manager, tickets);
    return undefined;
  } catch (error) {
    return { stage, error };
  } finally {
    // This fails only if the connection is lost, which ends the transaction too.
    if (runner.isTransactionActive) await runner.rollbackTransaction().catch(() => undefined);
    await runner.release();
  }
}

async function tryStoring(transaction: EntityManager): Promise<Ticket[]> {
  await requireRights(transaction, OTHER_TABLES['store events']);
  const now = Date.now();
  const event = {
    tenant: 'hookline',
    id: randomUUID(),
    type: 'hookline.trial',
    key: null,
    body: Buffer.from('{}'),
    publishedAt: now,
  };
  const stored = await storeEvents(transaction, {
    events: [{ event, endpoints: [DELIVERED, DEAD], ordered: [] }],
    positions: [],
    revision: null,
    checksRevision: false,
    shapes: {},
    now,
  });
  if (typeof stored === 'string' || stored.tickets.length === 0) {
    throw new Error('an insert into events stored nothing');
  }
  return stored.tickets;
}

async function trySending(transaction: EntityManager, tickets: Ticket[]): Promise<void> {
  await requireRights(transaction, OTHER_TABLES['send events']);
  await loadDeliveries(
    transaction,
    tickets.map((ticket) => ({ ticket, parked: false })),
  );
  const attempt = { url: '', startedAt: Date.now(), durationMs: 0, result: { kind: 'delivered' } } as const;
  await recordAttempts(
    transaction,
    tickets.map((ticket) => ({
      ticket,
      attempt,
      outcome: ticket.endpoint === DEAD ? { status: 'dead', reason: 'refused' } : { status: 'delivered' },
      isOrdered: false,
    })),
  );
}

/** Postgres itself objects to a table that is missing. */
async function requireRights(db: EntityManager, tables: string[]): Promise<void> {
  const [lacking] = await db.query<{ name: string; privilege: string }[]>(
    `SELECT name, privilege FROM unnest($1::text[]) AS name, unnest('{SELECT,INSERT,UPDATE,DELETE}'::text[]) AS privilege
     WHERE NOT has_table_privilege(name, privilege)`,
    [tables],
  );
  if (lacking) throw new Error(`permission denied to ${lacking.privilege} on table ${lacking.name}`);
}
