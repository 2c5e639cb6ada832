import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { createDatabase } from '#local-stack';
import { eventually, findingsFor, type Hookline, onCleanup, runCommand, startHookline } from './harness/index.js';

/** The same settings with a new database, which is a copy of the installation's if `isCopy`. */
async function withAnotherDatabase({ settings, databaseUrl }: Hookline, isCopy = false): Promise<Hookline['settings']> {
  const database = await createDatabase(process.env.TEST_DATABASE_URL!, isCopy ? databaseUrl : undefined);
  onCleanup(() => database.drop());
  return { ...settings, DATABASE_URL: database.url };
}
