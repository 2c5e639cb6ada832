import { refuseSettings } from '#core';
import { readSecretFiles, type Variables } from './secret-files.js';

/** The environment, with the secrets that it names as files. @throws InvalidSettings */
export function serverVariables(): Variables {
  const { variables, problems } = readSecretFiles(process.env);
  return problems.length > 0 ? refuseSettings(problems.map(({ message }) => message)) : variables;
}
