import type { EntityManager } from 'typeorm';
import type { Endpoint } from '#store';
import type { Caller } from '../../access/caller.js';
import { found } from '../../http/problem.js';
import { findByAnyName } from '../../webhooks/webhook-names.js';

/** Finds an endpoint by an id or a uid, within the caller's scope. A deleted one is not found. */
export async function findSvixEndpoint(
  db: EntityManager,
  caller: Caller,
  tenantId: string,
  name: string,
): Promise<Endpoint> {
  return found(await findByAnyName(db, caller.scope(tenantId), name), 'endpoint');
}

/** An imported endpoint keeps the id that Svix gave it. */
export function svixIdOf({ id, svixId }: Pick<Endpoint, 'id' | 'svixId'>): string {
  return svixId ?? id;
}
