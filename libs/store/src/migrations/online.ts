import type { OnlineMigration } from '../schema/online-migration.js';

/** Every migration after the baseline, oldest first. docs/contributing.md has the rule that they keep. */
export const ONLINE_MIGRATIONS: OnlineMigration[] = [];

/** The schema version of the latest release. Raise it after each release. */
export const RELEASED_SCHEMA_VERSION = 1;
