import type { EntityManager } from 'typeorm';
import { SESSION_SETTINGS } from './connection/session-settings.js';
import { readSchemaState } from './schema/schema-state.js';

export const OLDEST_POSTGRES = 14;

export interface ServerFacts {
  majorVersion: number;
  encoding: string;
  isReadOnly: boolean;
  /** Whether the user may create tables and functions. */
  mayCreate: boolean;
  hasLz4: boolean;
}

export async function inspectServer(db: EntityManager): Promise<ServerFacts> {
  const [facts] = await db.query<[ServerFacts]>(
    `SELECT current_setting('server_version_num')::int / 10000 AS "majorVersion", current_setting('server_encoding') AS encoding,
       current_setting('transaction_read_only')::boolean AS "isReadOnly",
       has_schema_privilege(current_schema(), 'CREATE') IS TRUE AS "mayCreate",
       EXISTS (SELECT FROM pg_settings WHERE name = 'default_toast_compression' AND 'lz4' = ANY(enumvals)) AS "hasLz4"`,
  );
  return facts;
}

/** Their names, oldest first. */
export async function pendingMigrations(db: EntityManager): Promise<string[]> {
  return (await readSchemaState(db)).pending;
}

/** The keys that this database's secrets may be encrypted with. None before the first migration. */
export async function storedKeyIds(db: EntityManager): Promise<Buffer[]> {
  const [{ exists }] = await db.query<[{ exists: boolean }]>(
    `SELECT to_regclass('encryption_keys') IS NOT NULL AS exists`,
  );
  const rows = exists ? await db.query<{ id: Buffer }[]>(`SELECT id FROM encryption_keys`) : [];
  return rows.map(({ id }) => id);
}

export interface SessionFacts {
  isPooled: boolean;
  /** The settings that do not have Hookline's value, in a lone statement or in a transaction. */
  lostSettings: string[];
}

export async function inspectSession(db: EntityManager): Promise<SessionFacts> {
  const findLost = (manager: EntityManager): Promise<{ key: string }[]> =>
    manager.query(`SELECT key FROM json_each_text($1) WHERE current_setting(key) <> value`, [
      JSON.stringify(SESSION_SETTINGS),
    ]);
  const lost = [...(await findLost(db)), ...(await db.transaction(findLost))];
  const isPooled = await db.transaction(async (transaction) => {
    const { processID } = (await transaction.queryRunner?.connect()) as { processID: number | null };
    const [{ pid }] = await transaction.query<[{ pid: number }]>('SELECT pg_backend_pid() AS pid');
    return pid !== processID;
  });
  return { isPooled, lostSettings: [...new Set(lost.map(({ key }) => key))] };
}
