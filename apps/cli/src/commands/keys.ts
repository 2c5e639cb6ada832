import { Option, type Command } from 'commander';
import { defineApiCommands } from './define.js';
import { LISTING, TENANT, YES, parsed } from './options.js';
import { parseSeconds } from './parsers.js';

export function registerKeys(program: Command): void {
  defineApiCommands(
    program.command('keys').description('manage API keys, portal tokens and the encryption key'),
    {
      usage: 'list',
      summary: 'list API keys, newest first',
      options: [TENANT, ...LISTING],
      load: async () => (await import('../keys/keys.js')).listKeys,
    },
    {
      usage: 'create <name>',
      summary: 'create an API key, and print it',
      options: [
        new Option('--role <role>', 'what it may do')
          .choices(['admin', 'read', 'support', 'publish', 'pull'])
          .makeOptionMandatory(),
        new Option('--tenant <tenant>', 'bind it to this tenant'),
        new Option('--webhook <id>', 'for the role pull, the one webhook that it may pull and acknowledge'),
        parsed('--expires-in <duration>', 'how long it lasts, such as 90d (default: for ever)', parseSeconds),
      ],
      load: async () => (await import('../keys/keys.js')).createKey,
    },
    {
      usage: 'revoke <id>',
      summary: 'revoke an API key or a portal token',
      options: [YES],
      load: async () => (await import('../keys/keys.js')).revokeKey,
    },
    {
      usage: 'portal-token <tenant>',
      summary: 'create a short-lived token and link with which a customer manages their webhooks',
      options: [
        new Option('--name <name>', 'whom it is for, in the audit log'),
        new Option('--user <user>', 'the person who gets it, whom the audit log names'),
        new Option('--read-only', 'let it look at everything of the tenant, and change nothing'),
        parsed('--expires-in <duration>', 'how long it lasts, up to 24h (default: 1h)', parseSeconds),
      ],
      load: async () => (await import('../keys/keys.js')).createPortalToken,
    },
    {
      usage: 'rotate-encryption',
      summary: "encrypt every stored secret with the server's HOOKLINE_ENCRYPTION_KEY",
      load: async () => (await import('../keys/keys.js')).rotateEncryption,
    },
  );
}
