import { hash } from 'node:crypto';
import type { EntityManager } from 'typeorm';
import { readInstallation } from '#store';

/**
 * What Hookline gives when it assumes a role for this tenant. No tenant can choose it or have another's, so a role
 * that requires it serves only that tenant.
 */
export async function externalIdOf(db: EntityManager, tenant: string): Promise<string> {
  const { id } = await readInstallation(db);
  return `hookline-${hash('sha256', JSON.stringify([id, tenant])).slice(0, 32)}`;
}
