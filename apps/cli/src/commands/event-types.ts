import { Option, type Command } from 'commander';
import { defineApiCommands } from './define.js';
import { DRY_RUN, LISTING } from './options.js';

const OUT = new Option('-o, --out <file>', 'write it to this file, and not to standard output');
const API_VERSION = new Option('--api-version <date>', 'describe the types in this version');

export function registerEventTypes(program: Command): void {
  defineApiCommands(
    program.command('event-types').description('import and export the catalogue, and make TypeScript of it'),
    {
      usage: 'list',
      summary: 'list the event types',
      options: LISTING,
      load: async () => (await import('../event-types/event-types.js')).listEventTypes,
    },
    {
      usage: 'import <file>',
      summary: "add or update a type for each of an OpenAPI document's webhooks; - reads standard input",
      options: [
        new Option(
          '--body <kind>',
          "what a webhook's body is; auto takes one with type and data for an envelope",
        )
          .choices(['auto', 'envelope', 'data'])
          .default('auto'),
        new Option('--no-examples', "leave out the document's examples"),
        DRY_RUN,
      ],
      load: async () => (await import('../event-types/event-types.js')).importEventTypes,
    },
    {
      usage: 'export',
      summary: 'write the public types as the webhooks of an OpenAPI 3.1 document',
      options: [
        new Option(
          '--format <format>',
          '(default: json with --json or a file named .json, or else yaml)',
        ).choices(['json', 'yaml']),
        API_VERSION,
        OUT,
      ],
      load: async () => (await import('../event-types/event-types.js')).exportEventTypes,
    },
    {
      usage: 'generate',
      summary: "write TypeScript types for the SDK's publishers and receivers",
      options: [API_VERSION, new Option('--internal', 'include the internal types'), OUT],
      notes: `Example:
  hookline event-types generate --out src/events.ts`,
      load: async () => (await import('../event-types/event-types.js')).generateTypes,
    },
  );
}
