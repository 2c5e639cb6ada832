import { Option, type Command } from 'commander';
import { defineApiCommands } from './define.js';
import { BULK, JOB_NOTES, LISTING, RESPONSE, SUBJECT, TENANT, TYPE, period } from './options.js';

const WHOSE = [
  TENANT,
  new Option('--webhook <id>', "only this webhook's"),
  ...period('only those that died'),
  RESPONSE,
];

const WHICH = [
  ...WHOSE,
  TYPE,
  ...SUBJECT,
  new Option('--reason <reason>', 'only those that died of this').choices([
    'exhausted',
    'refused',
    'disabled',
    'transform',
    'expired',
  ]),
  new Option('--error <text>', 'only those with this last error, as `dlq causes` prints it'),
];

const IN_BULK = [...WHICH, new Option('--all', 'every dead letter'), ...BULK];
const NOTES = `Name one dead letter by its webhook and event, or choose many with the options.\n\n${JOB_NOTES}`;

export function registerDlq(program: Command): void {
  defineApiCommands(
    program.command('dlq').description('see, replay and discard dead letters'),
    {
      usage: 'list',
      summary: 'list dead letters, newest event first',
      options: [...WHICH, ...LISTING],
      load: async () => (await import('../dlq/dlq.js')).listDeadLetters,
    },
    {
      usage: 'causes',
      summary: 'group dead letters by cause, commonest first',
      options: WHOSE,
      load: async () => (await import('../dlq/dlq.js')).listCauses,
    },
    {
      usage: 'show <webhook> <event>',
      summary: 'show one, with its body and every attempt',
      load: async () => (await import('../dlq/dlq.js')).showDeadLetter,
    },
    {
      usage: 'replay [webhook] [event]',
      summary: 'send one again, or many; those of disabled webhooks are left out',
      options: IN_BULK,
      notes: NOTES,
      load: async () => (await import('../dlq/dlq.js')).settler('replay'),
    },
    {
      usage: 'discard [webhook] [event]',
      summary: 'give one up, or many',
      options: IN_BULK,
      notes: NOTES,
      load: async () => (await import('../dlq/dlq.js')).settler('discard'),
    },
    {
      usage: 'restore <webhook> <event>',
      summary: 'undo the discard of one; `jobs undo` undoes that of many',
      load: async () => (await import('../dlq/dlq.js')).restoreDeadLetter,
    },
  );
}

export function registerJobs(program: Command): void {
  defineApiCommands(
    program.command('jobs').description('follow, cancel and undo bulk work'),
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
    {
      usage: 'undo <id>',
      summary: 'undo a discard; its dead letters return, and are not sent',
      options: BULK,
      notes: JOB_NOTES,
      load: async () => (await import('../jobs/jobs.js')).undoJob,
    },
  );
}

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
