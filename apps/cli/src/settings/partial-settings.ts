import { InvalidSettings, KAFKA_SECURITY_VARIABLES, readSettings, type Settings } from '#core';
import { readSecretFiles, type SettingProblem, type Variables } from './secret-files.js';
import { readSourceFile } from './source-file.js';

export interface PartialSettings {
  problems: SettingProblem[];
  /** The settings, provided that these variables are sound. Trust only the fields that come from them. */
  using(...variables: string[]): Settings | undefined;
  /** The messages of these variables' problems. */
  problemsWith(...variables: string[]): string[];
}

/** For variables with no default to fall back on. */
const STAND_INS: Variables = {
  DATABASE_URL: 'postgres://unset.invalid',
  KAFKA_BROKERS: 'unset.invalid:0',
  HOOKLINE_ADMIN_KEY: '-'.repeat(32),
  HOOKLINE_ENCRYPTION_KEY: '-'.repeat(32),
  HOOKLINE_EMAIL_FROM: 'unset@unset.invalid',
};

/**
 * For commands that can do with some of the settings. Each bad variable is set aside and the rest are read
 * again, which also brings out the problems that `readSettings` looks for only once the others are gone.
 */
export function readPartialSettings(given: Variables): PartialSettings {
  const { variables, problems } = readSecretFiles(given);
  const isBad = (name: string): boolean => problems.some(({ variable }) => variable === name);
  const problemsWith = (...names: string[]): string[] =>
    problems.flatMap(({ variable, message }) => (names.includes(variable) ? message : []));
  for (;;) {
    try {
      // Kafka's security variables depend on each other, so they are set aside together.
      const setAside = [
        ...problems.map(({ variable }) => variable),
        ...(KAFKA_SECURITY_VARIABLES.some(isBad) ? KAFKA_SECURITY_VARIABLES : []),
      ];
      const standIns = Object.fromEntries(setAside.map((variable) => [variable, STAND_INS[variable]]));
      const fileSources = isBad('HOOKLINE_CONFIG') ? [] : readSourceFile(variables);
      const settings = readSettings({ ...variables, ...standIns }, fileSources);
      return { problems, problemsWith, using: (...needed) => (needed.some(isBad) ? undefined : settings) };
    } catch (error) {
      if (!(error instanceof InvalidSettings)) throw error;
      const fresh = problemsIn(error).filter(({ variable }) => !isBad(variable));
      if (fresh.length === 0) return { problems, problemsWith, using: () => undefined };
      problems.push(...fresh);
    }
  }
}

function problemsIn({ message }: InvalidSettings): SettingProblem[] {
  return [...message.matchAll(/^ +((\w+) .*)$/gm)].map(([, message = '', variable = '']) => ({
    variable,
    message,
  }));
}
