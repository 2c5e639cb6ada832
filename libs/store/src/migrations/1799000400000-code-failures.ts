import type { MigrationInterface, QueryRunner } from 'typeorm';

// Columns with no default are added without rewriting the table.
const CODES = `
  ALTER TABLE attempts ADD failure_code text, ADD failure_details json;
  ALTER TABLE deliveries ADD failure_code text, ADD failure_details json;
`;

export class CodeFailures1799000400000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(CODES);
  }

  down(): Promise<void> {
    throw new Error('Migrations only go forward. Restore a backup to go back.');
  }
}
