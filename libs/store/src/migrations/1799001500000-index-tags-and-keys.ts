import type { MigrationInterface, QueryRunner } from 'typeorm';

const TABLES = ['recent_events', 'lasting_events'];

// A trigger's condition is tested without calling it, so the statement that stores events does no more for one with
// no tags. An event that moves to `lasting_events` has its rows already.
const TAGS = `
  CREATE TABLE event_tags (
    seq        bigint,
    tag_sha256 bytea,
    PRIMARY KEY (tag_sha256, seq)
  );

  CREATE FUNCTION index_tags() RETURNS trigger LANGUAGE plpgsql AS $$
  BEGIN
    INSERT INTO event_tags (seq, tag_sha256) SELECT NEW.seq, sha256(convert_to(unnest(NEW.tags), 'UTF8'))
    ON CONFLICT DO NOTHING;
    RETURN NULL;
  END $$`;

const addTrigger = (table: string): string => `
  CREATE TRIGGER index_tags AFTER INSERT ON ${table}
  FOR EACH ROW WHEN (NEW.tags IS NOT NULL) EXECUTE FUNCTION index_tags()`;

const indexKeys = (table: string): string => `
  CREATE INDEX ${table}_by_key ON ${table} ((CASE WHEN length(key) <= 64 THEN key ELSE sha256(key) END), seq)
  WHERE key IS NOT NULL`;

export class IndexTagsAndKeys1799001500000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(TAGS);
    for (const table of TABLES) await runner.query(addTrigger(table));
    await runner.query(indexKeys('recent_events'));
    // A long history is indexed later, with no lock, by `buildKeyIndex`.
    const [{ isSmall }] = (await runner.query(
      `SELECT pg_relation_size('lasting_events') < 32e6 AS "isSmall"`,
    )) as [{ isSmall: boolean }];
    if (isSmall) await runner.query(indexKeys('lasting_events'));
  }

  down(): Promise<void> {
    throw new Error('Migrations only go forward. Restore a backup to go back.');
  }
}
