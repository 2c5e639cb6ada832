import type { Settings } from '#core';
import { connectPatiently, openDatabase, pendingMigrations, prepareDatabase } from '#store';
import { KEY_VARIABLES, knownKeyIds } from '../settings/encryption-keys.js';
import { readPartialSettings } from '../settings/partial-settings.js';

const NEEDED = ['DATABASE_URL', ...KEY_VARIABLES];

export async function migrate(): Promise<void> {
  const settings = readNeededSettings();
  const pending = await findPending(settings.databaseUrl);
  // Even with nothing pending, it installs this version's functions and checks the key.
  await prepareDatabase(settings.databaseUrl, knownKeyIds(settings));
  if (pending.length === 0) console.log('No migration was pending.');
  for (const name of pending) console.log(`Applied ${name}.`);
}

function readNeededSettings(): Settings {
  const given = Object.entries(process.env).filter(([name]) => NEEDED.includes(name.replace(/_FILE$/, '')));
  const partial = readPartialSettings(Object.fromEntries(given));
  const settings = partial.using(...NEEDED);
  if (settings) return settings;
  const problems = partial.problemsWith(...NEEDED);
  throw new Error(['Hookline cannot migrate with these settings:', ...problems].join('\n  '));
}

async function findPending(url: string): Promise<string[]> {
  const database = await connectPatiently(() => openDatabase(url));
  try {
    return await pendingMigrations(database.manager);
  } finally {
    await database.destroy();
  }
}
