import type { MigrationInterface, QueryRunner } from 'typeorm';

// A stored webhook's size is close enough here. Its next change measures it exactly.
const BOUNDS = `
  ALTER TABLE endpoints ADD extra_bytes integer NOT NULL DEFAULT 0;
  UPDATE endpoints SET extra_bytes = bytes - 8192 FROM (
    SELECT seq AS measured,
      octet_length(concat(to_json(events), filter, metadata)) + coalesce(length(headers), 0) + coalesce(length(tls), 0) AS bytes
    FROM endpoints WHERE deleted_at IS NULL
  ) AS sizes WHERE seq = measured AND bytes > 8192;
  CREATE INDEX endpoints_deleted ON endpoints (tenant, deleted_at) WHERE deleted_at IS NOT NULL;

  ALTER TABLE subscriptions ADD is_forgotten boolean NOT NULL DEFAULT false;
`;

export class BoundTenantsRows1799000700000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(BOUNDS);
  }

  down(): Promise<void> {
    throw new Error('Migrations only go forward. Restore a backup to go back.');
  }
}
