import { Option, type Command } from 'commander';
import { defineApiCommands } from './define.js';
import { LISTING, TENANT, TYPE, YES, eventTypes, period } from './options.js';

const WHOSE = new Option('--tenant <tenant>', 'needed if several tenants have an event with this id');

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
        ...period('only those'),
        ...LISTING,
      ],
      load: async () => (await import('../events/events.js')).listEvents,
    },
    {
      usage: 'show <id>',
      summary: "tell an event's story: every attempt, and why any webhook was not sent it",
      options: [WHOSE],
      load: async () => (await import('../events/events.js')).showEvent,
    },
    {
      usage: 'erase <id>',
      summary: 'erase an event, with its deliveries and attempts',
      options: [WHOSE, YES],
      load: async () => (await import('../events/events.js')).eraseEvent,
    },
  );

  defineApiCommands(program, {
    usage: 'tail',
    summary: 'print events as Hookline accepts them',
    options: [TENANT, eventTypes('only these types')],
    load: async () => (await import('../events/tail.js')).tail,
  });
}
