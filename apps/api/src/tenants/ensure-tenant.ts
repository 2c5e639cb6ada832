import type { EntityManager } from 'typeorm';
import { Tenant } from '#store';

/** A tenant need not be created: it is there once something is made for it. */
export async function ensureTenant(db: EntityManager, id: string): Promise<Tenant> {
  const known = await db.findOneBy(Tenant, { id });
  if (known) return known;
  await db.createQueryBuilder().insert().into(Tenant).values({ id, metadata: {} }).orIgnore().execute();
  return db.findOneByOrFail(Tenant, { id });
}
