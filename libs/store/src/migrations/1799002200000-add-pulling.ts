import type { MigrationInterface, QueryRunner } from 'typeorm';

// A new value of a type cannot be used in the transaction that adds it, so the index goes by `fetch_id`.
const SQL = `
  ALTER TYPE waiting_state ADD VALUE 'fetched';

  ALTER TABLE open_deliveries ADD fetch_id uuid, ADD fetched_at timestamptz;
  CREATE INDEX open_deliveries_fetched ON open_deliveries (due_at) WHERE fetch_id IS NOT NULL;

  ALTER TABLE api_keys ADD webhook_id text COLLATE "C";
  CREATE INDEX api_keys_by_webhook ON api_keys (webhook_id, seq) WHERE webhook_id IS NOT NULL;
`;

export class AddPulling1799002200000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(SQL);
  }

  down(): Promise<void> {
    throw new Error('Migrations only go forward. Restore a backup to go back.');
  }
}
