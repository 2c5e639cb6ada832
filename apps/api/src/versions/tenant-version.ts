import type { EntityManager } from 'typeorm';
import { Tenant } from '#store';

export async function tenantVersion(db: EntityManager, tenant: string | undefined): Promise<string | null> {
  return tenant === undefined ? null : ((await db.findOneBy(Tenant, { id: tenant }))?.apiVersion ?? null);
}
