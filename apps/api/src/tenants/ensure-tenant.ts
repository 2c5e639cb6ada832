import type { EntityManager } from 'typeorm';
import { Tenant } from '#store';
import { checkNamesAreFree } from './tenant-names.js';

/** A tenant need not be created: it is there once something is made for it. */
export async function ensureTenant(db: EntityManager, id: string): Promise<Tenant> {
  const known = await db.findOneBy(Tenant, { id });
  if (known) return known;
  await checkNamesAreFree(db, id, { tenant: id });
  await db.createQueryBuilder().insert().into(Tenant).values({ id, metadata: {} }).orIgnore().execute();
  return db.findOneByOrFail(Tenant, { id });
}
