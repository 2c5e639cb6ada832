import { Option, type Command } from 'commander';
import { defineApiCommands, defineCommand } from './define.js';
import {
  BULK,
  EVENT_TENANT,
  JOB_NOTES,
  LISTING,
  SUBJECT,
  TENANT,
  TYPE,
  YES,
  eventTypes,
  parsed,
  period,
} from './options.js';
import { parseComingTime, repeated, wholeNumber } from './parsers.js';

export function registerListen(program: Command): void {
  defineCommand(program, {
    usage: 'listen',
    summary: 'receive webhooks on this machine and print them, or forward them to a local server',
    options: [
      new Option('--forward <url>', "POST a tenant's events to this URL, signed; Hookline need not reach it"),
      parsed('--port <port>', 'the port to listen on (default: a free one)', wholeNumber(0, 65535)).conflicts(
        'forward',
      ),
      eventTypes('the types to receive').default(['*'], '*'),
      new Option('--tenant <tenant>', "whose events to receive (default: the key's tenant)"),
      new Option(
        '--secret <secret>',
        'with --forward, sign with this; without, verify with this and register nothing',
      ),
    ],
    notes: `Without --forward, it registers a webhook on a loopback port, so Hookline must run on this machine.

Example:
  hookline listen --tenant acme --events 'order.*' --forward http://localhost:8080/hooks`,
    load: async () => (await import('../listen/listen.js')).listen,
  });
}

export function registerPublish(program: Command): void {
  defineApiCommands(program, {
    usage: 'publish [file-or-type]',
    summary: 'publish the events in a file or on standard input, or one of a type',
    options: [
      new Option('-d, --data <json>', "the event's data; @path reads a file, and @- standard input"),
      new Option('--id <id>', "the event's id, which makes publishing it again harmless"),
      new Option('--ordering-key <key>', "the event's key, for ordered webhooks"),
      parsed('--tenant <tenant>', 'the tenant of each event that names none; repeat it for more', repeated),
      parsed('--channel <name>', 'a channel of the event; repeat it for more', repeated),
      parsed('--tag <tag>', 'to find the event by, such as customer:cus_9; repeat it for more', repeated),
      parsed(
        '--deliver-at <time>',
        'send nothing before this time, or for this long, such as 2h',
        parseComingTime,
      ),
    ],
    notes: `A file holds whole events: one, a JSON array or JSON Lines.

Examples:
  hookline publish order.paid --tenant acme --data '{"total": 4200}'
  hookline publish events.jsonl`,
    load: async () => (await import('../publish/publish.js')).publish,
  });
}

const TAG_TENANT = new Option('--tenant <tenant>', 'whose events to look among').makeOptionMandatory();

export function registerEvents(program: Command): void {
  defineApiCommands(
    program.command('events').description('find events, and see what happened to them'),
    {
      usage: 'list',
      summary: 'list events, newest first',
      options: [
        TENANT,
        TYPE,
        new Option('--id <id>', 'only those with this id'),
        ...SUBJECT,
        ...period('only those'),
        ...LISTING,
      ],
      load: async () => (await import('../events/events.js')).listEvents,
    },
    {
      usage: 'show <id>',
      summary: "tell an event's story: every attempt, and why any webhook was not sent it",
      options: [EVENT_TENANT],
      load: async () => (await import('../events/events.js')).showEvent,
    },
    {
      usage: 'cancel <id>',
      summary: 'cancel a scheduled event before its time',
      options: [EVENT_TENANT, YES],
      load: async () => (await import('../events/events.js')).cancelEvent,
    },
    {
      usage: 'erase <id>',
      summary: 'erase an event, with its deliveries and attempts',
      options: [EVENT_TENANT, YES],
      load: async () => (await import('../events/events.js')).eraseEvent,
    },
    {
      usage: 'erase-tag <tag>',
      summary: "erase a tenant's events and rejected records that have a tag",
      options: [TAG_TENANT, ...BULK],
      notes: JOB_NOTES,
      load: async () => (await import('../events/by-tag.js')).eraseTag,
    },
    {
      usage: 'export-tag <tag>',
      summary: "print all that is held of a tenant's events that have a tag, as JSON Lines",
      options: [TAG_TENANT],
      load: async () => (await import('../events/by-tag.js')).exportTag,
    },
  );

  defineApiCommands(program, {
    usage: 'tail',
    summary: 'print events as Hookline accepts them',
    options: [TENANT, eventTypes('only these types')],
    load: async () => (await import('../events/tail.js')).tail,
  });
}
