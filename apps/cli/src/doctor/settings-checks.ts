import { readFile } from 'node:fs/promises';
import type { PartialSettings } from '../settings/partial-settings.js';
import type { SettingProblem } from '../settings/secret-files.js';
import { failed, ok, type Finding, type Verdict } from './finding.js';

const NEW_KEY = 'a key of 32 characters or more; `openssl rand -hex 32` makes one';

const WHAT_TO_GIVE: Record<string, string> = {
  DATABASE_URL: 'postgres://user:password@host:5432/database',
  KAFKA_BROKERS: 'host:port, with commas between several brokers',
  HOOKLINE_ADMIN_KEY: NEW_KEY,
  HOOKLINE_ENCRYPTION_KEY: `the key that the database was set up with or, for a new database, ${NEW_KEY}`,
  HOOKLINE_EMAIL_FROM: 'the address that email comes from',
};

export async function checkSettings(partial: PartialSettings): Promise<Finding[]> {
  const failures = [...partial.problems.map(explain), ...(await checkCaFile(partial.using()?.caFile))];
  const verdicts = failures.length > 0 ? failures : [ok('Every setting is valid')];
  return verdicts.map((verdict) => ({ check: 'settings', ...verdict }));
}

function explain({ variable, message }: SettingProblem): Verdict {
  if (message.startsWith(`${variable}_FILE `)) {
    return failed(
      message,
      `Set either ${variable}, or ${variable}_FILE to the path of a file that holds it and that this user may read.`,
    );
  }
  const value = WHAT_TO_GIVE[variable];
  return failed(
    message,
    value ? `Set ${variable} to ${value}.` : `Correct ${variable}, or unset it for its default.`,
  );
}

async function checkCaFile(path: string | undefined): Promise<Verdict[]> {
  if (!path) return [];
  const problem = await readFile(path, 'utf8').then(
    (text) => (text.includes('-----BEGIN CERTIFICATE-----') ? undefined : 'holds no certificate'),
    (error: unknown) => `cannot be read (${String((error as NodeJS.ErrnoException).code)})`,
  );
  const fix = 'Set HOOKLINE_CA_FILE to the path of a PEM file that this user may read.';
  return problem ? [failed(`HOOKLINE_CA_FILE ${problem}`, fix)] : [];
}
