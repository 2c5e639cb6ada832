import { Option, type Command } from 'commander';
import { defineApiCommands } from './define.js';
import { DRY_RUN, LISTING, OUT, YES } from './options.js';

const API_VERSION = new Option('--api-version <date>', 'describe the types in this version');

export function registerEventTypes(program: Command): void {
  defineApiCommands(
    program.command('event-types').description('manage the catalogue, and make OpenAPI or TypeScript of it'),
    {
      usage: 'list',
      summary: 'list the event types',
      options: LISTING,
      load: async () => (await import('../event-types/event-types.js')).listEventTypes,
    },
    {
      usage: 'show <name>',
      summary: 'show an event type, with its schema and example',
      options: [API_VERSION],
      load: async () => (await import('../event-types/edit.js')).showEventType,
    },
    {
      usage: 'set <name>',
      summary: 'add an event type, or change what you give of one',
      options: [
        new Option('--description <text>', 'what it means'),
        new Option('--visibility <visibility>', 'no tenant gets an internal type').choices([
          'public',
          'internal',
        ]),
        new Option('--archived', 'stop offering it to customers'),
        new Option('--no-archived', 'offer it again'),
        new Option('--deprecated', 'mark it as deprecated'),
        new Option('--no-deprecated', 'remove that mark'),
        new Option('--group <name>', 'the group that it is shown in; an empty name removes it'),
        new Option('--schema <json>', 'a JSON Schema of its data, or @path; null removes it'),
        new Option('--example <json>', 'an example of its data, or @path; null removes it'),
      ],
      load: async () => (await import('../event-types/edit.js')).setEventType,
    },
    {
      usage: 'delete <name>',
      summary: 'take a public type out of the catalogue',
      options: [YES],
      load: async () => (await import('../event-types/edit.js')).deleteEventType,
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
