import { Option, type Command } from 'commander';
import { defineApiCommands } from './define.js';
import { LISTING, TENANT } from './options.js';

export function registerJobs(program: Command): void {
  defineApiCommands(
    program.command('jobs').description('follow and cancel bulk work'),
    {
      usage: 'list',
      summary: 'list jobs, newest first',
      options: [
        TENANT,
        new Option('--status <status>', 'only those with this status').choices([
          'counting',
          'running',
          'done',
          'cancelled',
          'failed',
        ]),
        ...LISTING,
      ],
      load: async () => (await import('../jobs/jobs.js')).listJobs,
    },
    {
      usage: 'show <id>',
      summary: 'show a job, with its progress',
      options: [new Option('--wait', 'wait until it has finished')],
      load: async () => (await import('../jobs/jobs.js')).showJob,
    },
    {
      usage: 'cancel <id>',
      summary: 'stop a job; what it has done stays done',
      load: async () => (await import('../jobs/jobs.js')).cancelJob,
    },
  );
}
