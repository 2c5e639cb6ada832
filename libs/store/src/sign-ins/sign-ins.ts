// Staff's sign-ins to the console.
import type { EntityManager } from 'typeorm';

export interface SignIn {
  id: string;
  /** Of the secret in the browser's cookie. */
  hash: Buffer;
  issuer: string;
  user: string;
  /** Only those that gave a role when the person signed in. */
  groups: string[];
  expiresAt: Date;
}

const COLUMNS = 'id, hash, issuer, "user", groups, expires_at AS "expiresAt"';

/** Also removes those that have expired, so the table holds no more than one lifetime's sign-ins. */
export async function addSignIn(db: EntityManager, signIn: SignIn): Promise<void> {
  const { id, hash, issuer, user, groups, expiresAt } = signIn;
  await db.query(
    `WITH expired AS (
       DELETE FROM sign_ins WHERE id IN (SELECT id FROM sign_ins WHERE expires_at < now() FOR UPDATE SKIP LOCKED)
     )
     INSERT INTO sign_ins (id, hash, issuer, "user", groups, expires_at) VALUES ($1, $2, $3, $4, $5, $6)`,
    [id, hash, issuer, user, groups, expiresAt],
  );
}

export function findSignIns(db: EntityManager, hashes: Buffer[]): Promise<SignIn[]> {
  return db.query(`SELECT ${COLUMNS} FROM sign_ins WHERE hash = ANY ($1)`, [hashes]);
}

/** Gives the sign-in, if there was one. */
export async function removeSignIn(db: EntityManager, hash: Buffer): Promise<SignIn | undefined> {
  const [[removed]] = await db.query<[SignIn[], number]>(
    `DELETE FROM sign_ins WHERE hash = $1 RETURNING ${COLUMNS}`,
    [hash],
  );
  return removed;
}
