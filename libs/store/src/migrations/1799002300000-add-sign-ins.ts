import type { MigrationInterface, QueryRunner } from 'typeorm';

const SQL = `
  CREATE TABLE sign_ins (
    id         text COLLATE "C" PRIMARY KEY,
    hash       bytea NOT NULL UNIQUE,
    issuer     text NOT NULL,
    "user"     text NOT NULL,
    groups     text[] NOT NULL,
    expires_at timestamptz NOT NULL
  );
`;

export class AddSignIns1799002300000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(SQL);
  }

  down(): Promise<void> {
    throw new Error('Migrations only go forward. Restore a backup to go back.');
  }
}
