import type { MigrationInterface, QueryRunner } from 'typeorm';

const SQL = `
  ALTER TABLE tenants ADD retention text, ADD publish_rate_limit integer, ADD delivery_rate_limit integer;
`;

export class LimitTenants1799002600000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(SQL);
  }

  down(): Promise<void> {
    throw new Error('Migrations only go forward. Restore a backup to go back.');
  }
}
