import type { EntityManager } from 'typeorm';

export interface Installation {
  /** The same in every backup and copy of the database. */
  id: string;
  /** Differs in a database that was made from a dump. A standby or a snapshot of the disk keeps it. */
  copy: string;
  /** Whether it was in use before prefixes were claimed. */
  predatesClaims: boolean;
}

export async function readInstallation(db: EntityManager): Promise<Installation> {
  const [installation] = await db.query<[Installation]>(
    `SELECT id, predates_claims AS "predatesClaims",
       (SELECT oid FROM pg_database WHERE datname = current_database()) || '.' || tableoid AS copy
     FROM installation`,
  );
  return installation;
}
