import type { MigrationInterface, QueryRunner } from 'typeorm';

export class KeepTokenMakers1799000200000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query('ALTER TABLE api_keys ADD made_by text COLLATE "C"');
  }

  down(): Promise<void> {
    throw new Error('Migrations only go forward. Restore a backup to go back.');
  }
}
