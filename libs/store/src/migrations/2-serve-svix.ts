import type { OnlineMigration } from '../schema/online-migration.js';

export const SERVE_SVIX: OnlineMigration = {
  version: 2,
  name: 'serve-svix',
  steps: [
    {
      kind: 'alter',
      sql: 'ALTER TABLE tenants ADD svix_id text, ADD svix_uid text, ADD changed_at timestamptz',
    },
    { kind: 'alter', sql: 'ALTER TABLE endpoints ADD svix_id text' },
    {
      kind: 'alter',
      sql: `ALTER TABLE event_types
              ADD is_archived boolean NOT NULL DEFAULT false, ADD is_deprecated boolean NOT NULL DEFAULT false,
              ADD group_name text, ADD unenforced_schemas text,
              ADD created_at timestamptz NOT NULL DEFAULT now(), ADD changed_at timestamptz`,
    },
    { kind: 'alter', sql: 'ALTER TABLE api_keys ADD session_id text' },
    {
      kind: 'index',
      table: 'tenants',
      name: 'tenants_by_svix_id',
      on: '(svix_id) WHERE svix_id IS NOT NULL',
    },
    {
      kind: 'index',
      table: 'tenants',
      name: 'tenants_by_svix_uid',
      on: '(svix_uid) WHERE svix_uid IS NOT NULL',
    },
  ],
};
