import type { Settings } from '#core';
import { describeSchema, prepareDatabase } from '#store';
import { KEY_VARIABLES, knownKeyIds } from '../settings/encryption-keys.js';
import { readPartialSettings } from '../settings/partial-settings.js';

const NEEDED = ['DATABASE_URL', ...KEY_VARIABLES];

export async function migrate(): Promise<void> {
  const settings = readNeededSettings();
  // Even with nothing pending, it installs this version's functions and checks the key.
  const { applied, schema } = await prepareDatabase(settings.databaseUrl, knownKeyIds(settings), {
    report: console.error,
  });
  if (applied.length === 0) console.log('No migration was pending.');
  for (const name of applied) console.log(`Applied ${name}.`);
  console.log(`${describeSchema(schema)}.`);
}

function readNeededSettings(): Settings {
  const given = Object.entries(process.env).filter(([name]) => NEEDED.includes(name.replace(/_FILE$/, '')));
  const partial = readPartialSettings(Object.fromEntries(given));
  const settings = partial.using(...NEEDED);
  if (settings) return settings;
  const problems = partial.problemsWith(...NEEDED);
  throw new Error(['Hookline cannot migrate with these settings:', ...problems].join('\n  '));
}
