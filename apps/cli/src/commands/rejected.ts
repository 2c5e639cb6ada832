import { Option, type Command } from 'commander';
import { defineApiCommands } from './define.js';
import { LISTING, TENANT } from './options.js';

export function registerRejected(program: Command): void {
  defineApiCommands(
    program.command('rejected').description('see and reprocess Kafka records that were not valid events'),
    {
      usage: 'list',
      summary: 'list rejected records, newest first',
      options: [TENANT, new Option('--topic <topic>', 'only those from this topic'), ...LISTING],
      load: async () => (await import('../rejected/rejected.js')).listRejected,
    },
    {
      usage: 'show <id>',
      summary: 'show one, with its reason and bytes',
      load: async () => (await import('../rejected/rejected.js')).showRejected,
    },
    {
      usage: 'reprocess <id>',
      summary: 'process one again, under the present settings and schemas',
      load: async () => (await import('../rejected/rejected.js')).reprocess,
    },
  );
}
