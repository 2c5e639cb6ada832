import type { EntityManager } from 'typeorm';
import { SEVERAL_TENANTS } from '../entities/rejected-record.js';

const ERASE = `
  UPDATE rejected_records SET
    value = '', key = NULL, headers = '[]', reason = '', tenant = NULL, event_id = NULL, event_key = NULL,
    tenants = NULL, erased_for = NULL, tags = NULL, copy_due_at = NULL, erased_at = now()`;

/** SQL for whether a rejected record is for this tenant, among others, and has not been erased for it. */
export function isSharedWith(tenant: string): string {
  return `(tenant = '${SEVERAL_TENANTS}' AND ${tenant} = ANY (tenants) AND (${tenant} = ANY (erased_for)) IS NOT TRUE)`;
}

export async function eraseRejection(db: EntityManager, seq: number): Promise<void> {
  await db.query(`${ERASE} WHERE seq = $1`, [seq]);
}

/**
 * Erases those of a tenant's rejected records that fit a condition, whose parameters start at `$2`. A record that is for
 * several tenants is still owed to the others, so it keeps its bytes until it has been erased for all of them.
 */
export async function eraseRejectionsOf(
  db: EntityManager,
  tenant: string,
  condition = 'true',
  parameters: unknown[] = [],
): Promise<void> {
  for (const statement of [
    `UPDATE rejected_records SET erased_for = array_append(erased_for, $1::text) WHERE ${isSharedWith('$1')}`,
    `${ERASE} WHERE (tenant = $1 OR (tenant = '${SEVERAL_TENANTS}' AND tenants <@ erased_for))`,
  ]) {
    await db.query(`${statement} AND ${condition}`, [tenant, ...parameters]);
  }
}

export function eraseRejectionsWithTag(db: EntityManager, tenant: string, tag: string): Promise<void> {
  return eraseRejectionsOf(db, tenant, '$2 = ANY (tags)', [tag]);
}

export function eraseRejectionsWithKey(db: EntityManager, tenant: string, key: Buffer): Promise<void> {
  return eraseRejectionsOf(db, tenant, 'event_key = $2', [key]);
}
