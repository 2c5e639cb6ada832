import { createRequire } from 'node:module';
import type * as Core from '#core';
import type * as ServeRoles from './serve-roles.js';
import type { ServiceOptions } from './service.js';
import { TRACING_SECRETS, readSecretFiles } from '../settings/secret-files.js';
import type * as ServerVariables from '../settings/server-variables.js';
import type * as SourceFile from '../settings/source-file.js';

// `import` takes several trips through the thread pool for each of a thousand files, and `require` none.
const require = createRequire(import.meta.url);

/** Checks the settings first, so that a mistake in them does not wait for the server's code. */
export async function loadAndServe(
  { roles, settings = settingsOfEnvironment() }: ServiceOptions,
  context: ServeRoles.RunContext,
): Promise<void> {
  exposeTracingSecrets();
  const { serveRoles } = require('./serve-roles.js') as typeof ServeRoles;
  await serveRoles({ roles, settings }, context);
}

function settingsOfEnvironment(): Core.Settings {
  const { readSettings } = require('#core') as typeof Core;
  const { readSourceFile } = require('../settings/source-file.js') as typeof SourceFile;
  const { serverVariables } = require('../settings/server-variables.js') as typeof ServerVariables;
  const variables = serverVariables();
  return readSettings(variables, readSourceFile(variables));
}

function exposeTracingSecrets(): void {
  const { variables } = readSecretFiles(process.env, TRACING_SECRETS);
  for (const name of TRACING_SECRETS) if (variables[name]) process.env[name] = variables[name];
}
