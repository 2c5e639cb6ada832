import { Option, type Command } from 'commander';
import { defineApiCommands } from './define.js';
import { EVENT_TENANT, YES } from './options.js';

export function registerVersions(program: Command): void {
  const load = (): Promise<typeof import('../versions/versions.js')> => import('../versions/versions.js');
  defineApiCommands(
    program.command('versions').description('keep older shapes of events for the customers that need them'),
    {
      usage: 'list',
      summary: 'list the versions, newest first, with the types that change after each',
      options: [new Option('--tenant <tenant>', "mark this tenant's version")],
      load: async () => (await load()).listVersions,
    },
    {
      usage: 'set <type> <date>',
      summary: 'add a version to an event type, or change it',
      options: [
        new Option('--transform <script>', 'makes this version from the next newer one; @path reads a file'),
        new Option('--schema <json>', "this version's JSON Schema, or @path"),
        new Option(
          '--example <json>',
          "this version's example, or @path (default: what the transform makes)",
        ),
        new Option('--current-schema <json>', "replace the type's current schema in the same call"),
        new Option('--current-example <json>', "replace the type's current example in the same call"),
      ],
      notes: `Example:
  hookline versions set payment.paid 2026-01-01 --transform @2026-01-01.js --schema @2026-01-01.json`,
      load: async () => (await load()).setVersion,
    },
    {
      usage: 'remove <type> <date>',
      summary: 'remove a version from an event type',
      options: [YES],
      load: async () => (await load()).removeVersion,
    },
    {
      usage: 'pin <tenant> <date>',
      summary: "set the version that a tenant's new webhooks take, or none",
      load: async () => (await load()).pinTenant,
    },
    {
      usage: 'compare <event-id>',
      summary: 'show what differs in an event between two versions',
      options: [
        EVENT_TENANT,
        new Option('--from <date>', "one version (default: the tenant's)"),
        new Option('--to <date>', 'the other (default: the event as it was published)'),
      ],
      load: async () => (await load()).compareVersions,
    },
  );
}
