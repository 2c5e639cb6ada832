import type { MigrationInterface, QueryRunner } from 'typeorm';

const SQL = ``;

export class CountUsage1799002500000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(SQL);
  }

  down(): Promise<void> {
    throw new Error('Migrations only go forward. Restore a backup to go back.');
  }
}
