import type { EntityManager } from 'typeorm';
import { Endpoint } from '#store';
import type { Caller } from '../access/caller.js';
import { Problem, found } from '../http/problem.js';

/** The one way from a webhook's id to its row, so that another tenant's is never found. */
export async function findEndpoint(
  db: EntityManager,
  caller: Caller,
  id: string,
  tenant?: string,
): Promise<Endpoint> {
  const endpoint = found(await db.findOneBy(Endpoint, { id, ...caller.where(tenant) }), 'endpoint');
  caller.scope(endpoint.tenant);
  return endpoint;
}

/** The tenant and webhook that a search or a job is limited to. */
export async function findOwners(
  db: EntityManager,
  caller: Caller,
  { tenant, webhook_id }: { tenant?: string; webhook_id?: string },
): Promise<{ tenant?: string; endpoint?: Endpoint }> {
  const endpoint = webhook_id === undefined ? undefined : await findEndpoint(db, caller, webhook_id, tenant);
  return { tenant: endpoint?.tenant ?? caller.scope(tenant), endpoint };
}

export function requireActive({ id, active }: { id?: string; active: boolean }): void {
  if (active) return;
  throw new Problem(409, 'the endpoint is disabled; enable it first').because({
    code: 'webhook_disabled',
    webhook_id: id,
  });
}
