import type { EntityManager } from 'typeorm';

/** The first half of each advisory lock's key: "hk" and a number. */
const LOCKS = {
  migrations: 0x686b0001,
  endpoints: 0x686b0002,
  order: 0x686b0003,
  retention: 0x686b0004,
  erasure: 0x686b0005,
  recovery: 0x686b0007,
  tenant: 0x686b0008,
  floors: 0x686b0009,
  tenantNames: 0x686b000a,
  indexBuilds: 0x686b0020,
};

/** Postgres has room for only a few thousand locks, so endpoints share them. */
const ORDER_LOCKS = 64;

/** Each is held until the transaction ends. They are taken in one order, which rules out a deadlock among them. */
const takeLocks = (kind: number, numbers: string): string =>
  `SELECT pg_advisory_xact_lock(${kind}, number) FROM (SELECT DISTINCT ${numbers} AS number ORDER BY 1) AS sorted`;

async function lock(transaction: EntityManager, kind: number, numbers: number[]): Promise<void> {
  if (numbers.length > 0) await transaction.query(takeLocks(kind, 'unnest($1::int[])'), [numbers]);
}

export function lockMigrations(transaction: EntityManager): Promise<void> {
  return lock(transaction, LOCKS.migrations, [0]);
}

/** It has no parameters, since a query with them keeps its snapshot until the next, and a build waits for snapshots. */
export async function lockIndexBuilds(transaction: EntityManager): Promise<void> {
  await transaction.query(`SELECT pg_advisory_xact_lock(${LOCKS.indexBuilds}, 0)`);
}

export function lockEndpointChanges(transaction: EntityManager): Promise<void> {
  return lock(transaction, LOCKS.endpoints, [0]);
}

/** Take it before `lockEndpointChanges`, so that only one of a tenant's changes at a time holds up the others'. */
export async function lockChangesBy(transaction: EntityManager, tenant: string | null): Promise<void> {
  if (tenant === null) return;
  await transaction.query(`SELECT pg_advisory_xact_lock($1, hashtext($2))`, [LOCKS.tenant, tenant]);
}

/** A name can be in any of three columns, so no index can keep it unique. Take it after `lockEndpointChanges`. */
export function lockTenantNames(transaction: EntityManager): Promise<void> {
  return lock(transaction, LOCKS.tenantNames, [0]);
}

/** SQL for `lockOrder`, of the endpoints in an array parameter. */
export const takeOrderLocks = (endpoints: string): string =>
  takeLocks(LOCKS.order, `unnest(${endpoints}::int[]) % ${ORDER_LOCKS}`);

export async function lockOrder(transaction: EntityManager, endpoints: number[]): Promise<void> {
  if (endpoints.length > 0) await transaction.query(takeOrderLocks('$1'), [endpoints]);
}

/**
 * Erasure looks through the tables of deliveries one by one, so nothing may reopen or add a delivery meanwhile.
 * Take this before any lock on order.
 */
export function lockErasure(transaction: EntityManager): Promise<void> {
  return lock(transaction, LOCKS.erasure, [0]);
}

/** The shared side of `lockErasure`. */
export async function excludeErasure(transaction: EntityManager): Promise<void> {
  await transaction.query(`SELECT pg_advisory_xact_lock_shared($1, 0)`, [LOCKS.erasure]);
}

/** Keeps two jobs from making the same delivery. Take it after `excludeErasure`, and before any lock on order. */
export function lockRecovery(transaction: EntityManager, endpoints: number[]): Promise<void> {
  return lock(transaction, LOCKS.recovery, endpoints);
}

/** Floors are set by what is stored, so nothing may be making a delivery due in the past meanwhile. */
export function lockFloors(transaction: EntityManager): Promise<void> {
  return lock(transaction, LOCKS.floors, [0]);
}

/** The shared side of `lockFloors`. */
export async function excludeFloorChange(transaction: EntityManager): Promise<void> {
  await transaction.query(`SELECT pg_advisory_xact_lock_shared($1, 0)`, [LOCKS.floors]);
}

/** Runs one step of retention in a transaction. It waits for any other, since a skipped step would not be retried for a whole interval. */
export function asRetentionStep<Result>(
  db: EntityManager,
  step: (transaction: EntityManager) => Promise<Result>,
): Promise<Result> {
  return db.transaction(async (transaction) => {
    await lock(transaction, LOCKS.retention, [0]);
    return step(transaction);
  });
}
