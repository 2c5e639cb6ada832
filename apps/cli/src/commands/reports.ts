import { Option, type Command } from 'commander';
import { defineApiCommands } from './define.js';
import { DELIVERY_SEARCH, LISTING, TENANT, period } from './options.js';

export function registerReports(program: Command): void {
  defineApiCommands(
    program,
    {
      usage: 'deliveries',
      summary: 'search the deliveries of all webhooks, newest first',
      options: [
        TENANT,
        new Option('--webhook <id>', "only this webhook's"),
        new Option('--event <id>', "only this event's"),
        ...DELIVERY_SEARCH,
      ],
      load: async () => (await import('../webhooks/deliveries.js')).searchDeliveries,
    },
    {
      usage: 'audit',
      summary: 'list changes, replays and reads of payloads, newest first',
      options: [
        TENANT,
        new Option('--user <text>', 'only what a person did, by part of their name or address'),
        new Option('--by-key <text>', 'only what a key did, by its id or part of its name'),
        new Option('--action <action>', 'only this action, such as webhook.update'),
        new Option('--target <id>', 'only what was done to this'),
        ...period('only entries'),
        ...LISTING,
      ],
      load: async () => (await import('../audit/audit.js')).listAuditEntries,
    },
    {
      usage: 'usage',
      summary: "count each tenant's events, deliveries, attempts and bytes in a month",
      options: [
        new Option('--month <month>', 'a month in UTC, such as 2027-01 (default: the present one)'),
        TENANT,
        new Option('--csv', 'print CSV that is safe in a spreadsheet'),
      ],
      load: async () => (await import('../usage/usage.js')).showUsage,
    },
  );
}
