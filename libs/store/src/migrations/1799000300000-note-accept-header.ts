import type { MigrationInterface, QueryRunner } from 'typeorm';

/** Earlier requests had no `Accept`, and must not gain one when they are rebuilt. */
export class NoteAcceptHeader1799000300000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`ALTER TABLE sender_traits ADD sends_accept boolean NOT NULL DEFAULT false`);
  }

  down(): Promise<void> {
    throw new Error('Migrations only go forward. Restore a backup to go back.');
  }
}
