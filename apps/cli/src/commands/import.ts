import { InvalidArgumentError, Option, type Command } from 'commander';
import { defineApiCommands } from './define.js';
import { DRY_RUN, YES, parsed } from './options.js';

function parseName(text: string): string {
  if (/^[\w.-]{1,100}$/.test(text)) return text;
  throw new InvalidArgumentError('Give up to 100 letters, digits or any of _ . -');
}

export function registerImport(program: Command): void {
  defineApiCommands(program.command('import').description('move in from another sender'), {
    usage: 'svix <svix-url>',
    summary:
      "bring over a running Svix's event types, applications and endpoints, with their ids and secrets",
    options: [
      DRY_RUN,
      new Option('--prune', 'delete the endpoints that Svix no longer has, in place of disabling them'),
      parsed(
        '--environment <name>',
        'a name for this one, if you import several Svix environments',
        parseName,
      ),
      YES,
    ],
    notes: `Svix's token is read from SVIX_AUTH_TOKEN, or from the file that SVIX_AUTH_TOKEN_FILE names.
Nothing in Svix is changed. Run it again to carry over what has changed there. It ends with
a list of what it could not carry, and exits with 1 if there is any.`,
    load: async () => (await import('../svix-import/import-svix.js')).importSvix,
  });
}
