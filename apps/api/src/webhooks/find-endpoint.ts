import { Not, type EntityManager } from 'typeorm';
import { Endpoint } from '#store';
import type { Caller } from '../access/caller.js';
import { Problem, found } from '../http/problem.js';

/**
 * The one way from a webhook's id to its row, so that another tenant's is never found. A deleted webhook is found for
 * as long as its history is kept, unless it was erased with its tenant, which leaves it no URL.
 */
export async function findAnyEndpoint(
  db: EntityManager,
  caller: Caller,
  id: string,
  tenant?: string,
): Promise<Endpoint> {
  const where = { id, url: Not(''), ...caller.where(tenant) };
  const endpoint = found(await db.findOne(Endpoint, { where, withDeleted: true }), 'endpoint');
  caller.scope(endpoint.tenant);
  return endpoint;
}

/** Only its history is left of a deleted webhook, so nothing can be done with it. */
export async function findEndpoint(db: EntityManager, caller: Caller, id: string): Promise<Endpoint> {
  const endpoint = await findAnyEndpoint(db, caller, id);
  requireUndeleted(endpoint);
  return endpoint;
}

export function requireUndeleted({ deletedAt }: Endpoint): void {
  if (deletedAt) throw new Problem(404, 'there is no such endpoint; it was deleted');
}

/** The tenant and webhook that a search or a job is limited to. */
export async function findOwners(
  db: EntityManager,
  caller: Caller,
  { tenant, webhook_id }: { tenant?: string; webhook_id?: string },
): Promise<{ tenant?: string; endpoint?: Endpoint }> {
  const endpoint =
    webhook_id === undefined ? undefined : await findAnyEndpoint(db, caller, webhook_id, tenant);
  return { tenant: endpoint?.tenant ?? caller.scope(tenant), endpoint };
}

export function requireActive({ id, active }: Pick<Endpoint, 'id' | 'active'>): void {
  if (active) return;
  throw new Problem(409, 'the endpoint is disabled; enable it first').because({
    code: 'webhook_disabled',
    webhook_id: id,
  });
}
