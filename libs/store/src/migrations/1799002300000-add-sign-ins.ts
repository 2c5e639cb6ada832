import type { MigrationInterface, QueryRunner } from 'typeorm';

const SQL = ``;

export class AddSignIns1799002300000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(SQL);
  }

  down(): Promise<void> {
    throw new Error('Migrations only go forward. Restore a backup to go back.');
  }
}
