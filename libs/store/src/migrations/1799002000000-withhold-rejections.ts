import type { MigrationInterface, QueryRunner } from 'typeorm';

export class WithholdRejections1799002000000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    // The default is a constant, so the table is not rewritten.
    await runner.query('ALTER TABLE rejected_records ADD is_withheld boolean NOT NULL DEFAULT false');
  }

  down(): Promise<void> {
    throw new Error('Migrations only go forward. Restore a backup to go back.');
  }
}
