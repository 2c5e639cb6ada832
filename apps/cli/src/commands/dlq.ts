import { Option, type Command } from 'commander';
import { defineApiCommands } from './define.js';
import { BULK, JOB_NOTES, LISTING, RESPONSE, TENANT, TYPE, period } from './options.js';

const WHOSE = [
  TENANT,
  new Option('--webhook <id>', "only this webhook's"),
  ...period('only those that died'),
];

const WHICH = [
  ...WHOSE,
  TYPE,
  new Option('--reason <reason>', 'only those that died of this').choices([
    'exhausted',
    'refused',
    'disabled',
  ]),
  RESPONSE,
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
      load: async () => (await import('../dlq/read.js')).listDeadLetters,
    },
    {
      usage: 'causes',
      summary: 'group dead letters by cause, commonest first',
      options: WHOSE,
      load: async () => (await import('../dlq/read.js')).listCauses,
    },
    {
      usage: 'show <webhook> <event>',
      summary: 'show one, with its body and every attempt',
      load: async () => (await import('../dlq/read.js')).showDeadLetter,
    },
    {
      usage: 'replay [webhook] [event]',
      summary: 'send one again, or many; those of disabled webhooks are left out',
      options: IN_BULK,
      notes: NOTES,
      load: async () => (await import('../dlq/settle.js')).settler('replay'),
    },
    {
      usage: 'discard [webhook] [event]',
      summary: 'give one up, or many',
      options: IN_BULK,
      notes: NOTES,
      load: async () => (await import('../dlq/settle.js')).settler('discard'),
    },
  );
}
