import { Option, type Command } from 'commander';
import { defineCommand } from './define.js';
import { eventTypes, parsed } from './options.js';
import { wholeNumber } from './parsers.js';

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
