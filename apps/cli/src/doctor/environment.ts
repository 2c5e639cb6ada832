import { findRunningDev } from '../dev/dev-directory.js';
import type { Variables } from '../settings/secret-files.js';

/** These say how records are read, so a command can try other values than `hookline dev` runs with. */
const READING_VARIABLES = [
  'HOOKLINE_CONFIG',
  'HOOKLINE_SOURCE_TOPICS',
  'HOOKLINE_SCHEMA_REGISTRY_URL',
  'HOOKLINE_DEFAULT_TENANT',
  'HOOKLINE_API_VERSION',
];

export type Target = 'environment' | 'dev';

/** The process's own environment, unless that names no server and a `hookline dev` runs in this folder. */
export async function chooseEnvironment(): Promise<{ target: Target; variables: Variables }> {
  const namesServer = ['DATABASE_URL', 'DATABASE_URL_FILE', 'KAFKA_BROKERS'].some((name) =>
    process.env[name]?.trim(),
  );
  const dev = namesServer ? undefined : await findRunningDev();
  if (!dev) return { target: 'environment', variables: process.env };
  const given = Object.entries(process.env).filter(
    ([name, value]) => READING_VARIABLES.includes(name) && value?.trim(),
  );
  return { target: 'dev', variables: { ...dev.variables, ...Object.fromEntries(given) } };
}
