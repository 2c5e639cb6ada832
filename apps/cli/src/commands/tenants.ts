import { Option, type Command } from 'commander';
import { defineApiCommands } from './define.js';
import { LISTING, NO_WAIT, YES, parsed } from './options.js';
import { pairsSplitBy, wholeNumber } from './parsers.js';

const SETTINGS = [
  new Option('--name <name>', 'what people call it'),
  parsed('--metadata <name=value>', 'a note of your own; repeat it for more', pairsSplitBy('=')),
  parsed('--endpoint-limit <count>', 'how many webhooks it may have', wholeNumber(0)),
  new Option('--api-version <date>', 'the version that its new webhooks take'),
  new Option('--retention <duration>', 'erase its finished events at this age, such as 7d'),
  parsed('--publish-rate-limit <count>', 'the most events a second over HTTP', wholeNumber(1)),
  parsed(
    '--delivery-rate-limit <count>',
    'the most deliveries a second, across its webhooks',
    wholeNumber(1),
  ),
  new Option('--fields <json>', "any of the API's fields, as JSON or @path; null clears one"),
];

export function registerTenants(program: Command): void {
  const tenants = program.command('tenants').description('manage tenants');
  defineApiCommands(
    tenants,
    {
      usage: 'list',
      summary: 'list tenants, newest first',
      options: [new Option('--search <text>', 'only those with this in their id or name'), ...LISTING],
      load: async () => (await import('../tenants/tenants.js')).listTenants,
    },
    {
      usage: 'show <id>',
      summary: 'show a tenant',
      load: async () => (await import('../tenants/tenants.js')).showTenant,
    },
    {
      usage: 'create <id>',
      summary: 'create a tenant',
      options: SETTINGS,
      load: async () => (await import('../tenants/tenants.js')).createTenant,
    },
    {
      usage: 'update <id>',
      summary: 'change a tenant',
      options: SETTINGS,
      notes: '--metadata replaces the whole set that the tenant has.',
      load: async () => (await import('../tenants/tenants.js')).updateTenant,
    },
    {
      usage: 'delete <id>',
      summary: 'erase a tenant: its webhooks, keys, events, deliveries and attempts',
      options: [YES, NO_WAIT],
      load: async () => (await import('../tenants/tenants.js')).deleteTenant,
    },
  );
  tenants.addHelpText('after', "\nFor a link to a tenant's portal, see `hookline keys portal-token`.");
}
