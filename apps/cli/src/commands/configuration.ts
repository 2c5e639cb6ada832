import { Option, type Command } from 'commander';
import { defineApiCommands } from './define.js';
import { DRY_RUN, OUT, YES, parsed } from './options.js';
import { listOf } from './parsers.js';

export function registerConfiguration(program: Command): void {
  defineApiCommands(
    program,
    {
      usage: 'export',
      summary: 'write the event types, tenants and webhooks as YAML, with references in place of secrets',
      options: [parsed('--only <sections>', 'some of event-types, tenants and webhooks', listOf), OUT],
      load: async () => (await import('../configuration/export.js')).exportConfiguration,
    },
    {
      usage: 'apply <file>',
      summary: 'make the event types, tenants and webhooks as a file has them; - reads standard input',
      options: [
        DRY_RUN,
        new Option(
          '--prune',
          'delete unlisted public event types, and unlisted webhooks that this file made',
        ),
        new Option(
          '--save-secrets <file>',
          'add the signing secrets of new webhooks that give none to this file',
        ),
        YES,
      ],
      notes: `The whole file is checked before anything changes. --prune never deletes a tenant, or a
webhook that a customer made.`,
      load: async () => (await import('../configuration/apply.js')).applyConfiguration,
    },
  );
}
