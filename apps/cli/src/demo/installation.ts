import { SourceWriter } from '#bus';
import type { Settings } from '#core';
import { connectionFailure, openDatabase, storedKeyIds } from '#store';
import { holdsKeys } from '../settings/encryption-keys.js';
import type { Variables } from '../settings/secret-files.js';

/** Gives the demo topics of its own, whatever the user's variables name, and retries that play out in minutes. */
export function demoVariables(given: Variables): Variables {
  const prefix = `${given.HOOKLINE_PREFIX ?? 'hookline'}-demo`;
  return {
    HOOKLINE_RETRY_SCHEDULE: '5s,20s,1m,5m',
    ...given,
    HOOKLINE_PREFIX: prefix,
    HOOKLINE_SOURCE_TOPICS: `${sourceTopicOf(prefix)}:beginning`,
    HOOKLINE_CONFIG: undefined,
    HOOKLINE_OLD_ENCRYPTION_KEY: undefined,
  };
}

/** Call this before Hookline starts, which would migrate somebody else's database and send its deliveries. */
export async function prepareInstallation(settings: Settings): Promise<void> {
  await refuseUsedDatabase(settings);
  const source = writerToSource(settings);
  await source.ensureTopic().finally(() => source.close());
}

export function writerToSource(settings: Settings): SourceWriter {
  return new SourceWriter(settings, sourceTopicOf(settings.prefix));
}

function sourceTopicOf(prefix: string): string {
  return `${prefix}-events`;
}

/** The demo always makes its own encryption key, so any other marks the database as another Hookline's. */
async function refuseUsedDatabase(settings: Settings): Promise<void> {
  const database = await openDatabase(settings.databaseUrl).catch((error: unknown) => {
    throw connectionFailure(error);
  });
  const stored = await storedKeyIds(database.manager).finally(() => database.destroy());
  if (holdsKeys(settings, stored)) return;
  throw new Error(
    'Another Hookline has used the database that DATABASE_URL names, so the demo will not fill it. Name an empty database, or unset DATABASE_URL.',
  );
}
