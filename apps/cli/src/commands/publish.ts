import { Option, type Command } from 'commander';
import { defineApiCommands } from './define.js';

export function registerPublish(program: Command): void {
  defineApiCommands(program, {
    usage: 'publish [file-or-type]',
    summary: 'publish the events in a file or on standard input, or one of a type',
    options: [
      new Option('-d, --data <json>', "the event's data; @path reads a file, and @- standard input"),
      new Option('--id <id>', "the event's id, which makes publishing it again harmless"),
      new Option('--ordering-key <key>', "the event's key, for ordered webhooks"),
      new Option('--tenant <tenant>', 'the tenant of each event that names none'),
    ],
    notes: `A file holds whole events: one, a JSON array or JSON Lines.

Examples:
  hookline publish order.paid --tenant acme --data '{"total": 4200}'
  hookline publish events.jsonl`,
    load: async () => (await import('../publish/publish.js')).publish,
  });
}
