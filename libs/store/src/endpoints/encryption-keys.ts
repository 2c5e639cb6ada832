// The table lists every key that a stored secret may be under. New secrets are sealed with the current one.
import type { EntityManager } from 'typeorm';

/** Call it in `changeEndpoints`, whose lock keeps the answer true until the transaction ends. */
export async function currentEncryptionKey(transaction: EntityManager): Promise<Buffer> {
  const [{ id }] = await transaction.query<[{ id: Buffer }]>(
    `SELECT id FROM encryption_keys WHERE is_current`,
  );
  return id;
}

/** Whether these keys open every stored secret. */
export async function coversEncryptionKeys(db: EntityManager, keyIds: Buffer[]): Promise<boolean> {
  const others = await db.query<unknown[]>(`SELECT FROM encryption_keys WHERE id <> ALL ($1)`, [keyIds]);
  return others.length === 0;
}

export async function switchEncryptionKey(transaction: EntityManager, keyId: Buffer): Promise<void> {
  await transaction.query(`INSERT INTO encryption_keys VALUES ($1) ON CONFLICT DO NOTHING`, [keyId]);
  await transaction.query(`UPDATE encryption_keys SET is_current = (id = $1)`, [keyId]);
}

/** It does nothing if another rotation has begun since `keyId` was made current. */
export async function forgetOldEncryptionKeys(transaction: EntityManager, keyId: Buffer): Promise<void> {
  await transaction.query(
    `DELETE FROM encryption_keys WHERE NOT is_current AND (SELECT is_current FROM encryption_keys WHERE id = $1)`,
    [keyId],
  );
}
