import type { Command } from 'commander';
import { registerDlq } from './dlq.js';
import { registerEvents } from './events.js';
import { registerJobs } from './jobs.js';
import { registerKeys } from './keys.js';
import { registerListen } from './listen.js';
import { registerPublish } from './publish.js';
import { registerRejected } from './rejected.js';
import { registerSources } from './sources.js';
import { registerWebhooks } from './webhooks.js';

/** The commands that talk to a running Hookline. This folder only describes them, and loads none. */
export function registerClientCommands(program: Command): void {
  registerListen(program);
  registerPublish(program);
  registerWebhooks(program);
  registerEvents(program);
  registerDlq(program);
  registerJobs(program);
  registerRejected(program);
  registerKeys(program);
  registerSources(program);
}
