// Client commands use this too, so it imports none of the server's code.
import { readFileSync, statSync } from 'node:fs';
import { decodeText } from '../input/decode-text.js';

export type Variables = Record<string, string | undefined>;

export interface SettingProblem {
  variable: string;
  /** A sentence that starts with the variable's name, and never holds its value. */
  message: string;
}

/** OpenTelemetry's exporter reads these from the environment itself. */
export const TRACING_SECRETS = ['OTEL_EXPORTER_OTLP_HEADERS', 'OTEL_EXPORTER_OTLP_TRACES_HEADERS'];

/** The server's settings that can be given as NAME_FILE. A list, since HOOKLINE_CA_FILE and others are settings themselves. */
export const SERVER_SECRETS = [
  'DATABASE_URL',
  'HOOKLINE_ADMIN_KEY',
  'HOOKLINE_ENCRYPTION_KEY',
  'HOOKLINE_OLD_ENCRYPTION_KEY',
  'HOOKLINE_OIDC_CLIENT_SECRET',
  'HOOKLINE_PROXY_URL',
  'HOOKLINE_SCHEMA_REGISTRY_URL',
  'HOOKLINE_SMTP_URL',
  'KAFKA_OAUTH_CLIENT_ID',
  'KAFKA_OAUTH_CLIENT_SECRET',
  'KAFKA_SASL_PASSWORD',
  'KAFKA_SASL_USERNAME',
  'KAFKA_SSL_CA',
  'KAFKA_SSL_CERT',
  'KAFKA_SSL_KEY',
  'KAFKA_SSL_KEY_PASSWORD',
  ...TRACING_SECRETS,
];

const MAX_BYTES = 1024 * 1024;

/** A copy of `given` in which each NAME_FILE has become NAME. A variable with a problem is left unset. */
export function readSecretFiles(
  given: Variables,
  secrets = SERVER_SECRETS,
): { variables: Variables; problems: SettingProblem[] } {
  const variables = { ...given };
  const problems: SettingProblem[] = [];
  for (const variable of secrets) {
    const fileVariable = `${variable}_FILE`;
    const path = given[fileVariable]?.trim();
    if (!path) continue;
    const { value, problem } = given[variable]?.trim()
      ? { problem: `and ${variable} are both set; keep one` }
      : readSecret(path);
    Object.assign(variables, { [variable]: value, [fileVariable]: undefined });
    if (problem) problems.push({ variable, message: `${fileVariable} ${problem}` });
  }
  return { variables, problems };
}

/** A problem never quotes the path, which may be the secret itself, given in the wrong variable. */
function readSecret(path: string): { value?: string; problem?: string } {
  let bytes: Buffer;
  try {
    const stats = statSync(path);
    if (stats.isDirectory()) return { problem: 'names a folder, not a file' };
    if (stats.size > MAX_BYTES) return { problem: 'names a file of over 1 MB' };
    bytes = readFileSync(path);
  } catch (error) {
    return { problem: `names a file that cannot be read (${String((error as NodeJS.ErrnoException).code)})` };
  }
  const value = decodeText(bytes)?.trim();
  if (value === undefined) return { problem: 'names a file that is not text' };
  return value ? { value } : { problem: 'names an empty file' };
}
