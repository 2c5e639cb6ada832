import type { OnlineMigration } from '../schema/online-migration.js';
import { SERVE_SVIX } from './2-serve-svix.js';

/** Every migration after the baseline, oldest first. docs/contributing.md has the rule that they keep. */
export const ONLINE_MIGRATIONS: OnlineMigration[] = [SERVE_SVIX];

/** The schema version of the latest release. Raise it after each release. */
export const RELEASED_SCHEMA_VERSION = 1;
