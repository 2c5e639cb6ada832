import type { MigrationInterface, QueryRunner } from 'typeorm';

const SQL = `
  ALTER TABLE endpoints ADD managed_by text;
`;

export class NoteManagers1799002700000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(SQL);
  }

  down(): Promise<void> {
    throw new Error('Migrations only go forward. Restore a backup to go back.');
  }
}
