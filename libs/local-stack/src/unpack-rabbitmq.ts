import { existsSync } from 'node:fs';
import { mkdir, readdir, rename, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { userCache } from './user-cache.js';

/** The folder with `erl` and `epmd`, if Erlang was unpacked with RabbitMQ. */
export function unpackedErlang(): string {
  return join(userCache(), 'programs', 'rabbitmq', 'bin');
}

/** Keeps RabbitMQ and Erlang whole. Debian's `erl` looks only in /usr/lib, so it gets another. */
export async function keepRabbitMq(files: string, home: string): Promise<string> {
  await rename(join(files, 'usr', 'lib'), join(home, 'lib'));
  const root = join(home, 'lib', 'erlang');
  const erts = existsSync(root) ? (await readdir(root)).find((name) => name.startsWith('erts-')) : undefined;
  if (erts) {
    const erl = `#!/bin/sh
export ROOTDIR="$(cd "$(dirname "$0")/../lib/erlang" && pwd)"
export BINDIR="$ROOTDIR/${erts}/bin" EMU=beam PROGNAME=erl
exec "$BINDIR/erlexec" "$@"
`;
    await mkdir(unpackedErlang());
    await writeFile(join(unpackedErlang(), 'erl'), erl, { mode: 0o755 });
    await symlink(`../lib/erlang/${erts}/bin/epmd`, join(unpackedErlang(), 'epmd'));
  }
  // The machine may have part of Erlang already, and then only the rest was unpacked.
  return `export ERL_LIBS="$home/lib/erlang/lib"\nexec "$home/lib/rabbitmq/bin/rabbitmq-server" "$@"`;
}
