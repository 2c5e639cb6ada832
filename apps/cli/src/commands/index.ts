import type { Command } from 'commander';
import { registerConfiguration } from './configuration.js';
import { registerEventTypes } from './event-types.js';
import { registerEvents, registerListen, registerPublish } from './events.js';
import { registerImport } from './import.js';
import { registerKeys } from './keys.js';
import { registerDlq, registerJobs, registerRejected } from './recovery.js';
import { registerReports } from './reports.js';
import { registerSources } from './sources.js';
import { registerTenants } from './tenants.js';
import { registerVersions } from './versions.js';
import { registerWebhooks } from './webhooks.js';

/** The commands that talk to a running Hookline. This folder only describes them, and loads none. */
export function registerClientCommands(program: Command): void {
  registerListen(program);
  registerPublish(program);
  registerWebhooks(program);
  registerEvents(program);
  registerVersions(program);
  registerEventTypes(program);
  registerDlq(program);
  registerJobs(program);
  registerRejected(program);
  registerKeys(program);
  registerSources(program);
  registerTenants(program);
  registerReports(program);
  registerConfiguration(program);
  registerImport(program);
}
