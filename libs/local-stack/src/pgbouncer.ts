import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { choosePort, LOOPBACK } from './ports.js';
import { withPostgresHome } from './postgres-home.js';
import { pathOf } from './programs.js';
import { ServerProcess } from './server-process.js';

interface LocalPgBouncer {
  port: number;
  stop: () => Promise<void>;
}

/** Starts PgBouncer in transaction mode before every database of a server, with its defaults but for `settings`. */
export async function startPgBouncer(options: {
  directory: string;
  serverUrl: string;
  settings?: Record<string, string | number>;
}): Promise<LocalPgBouncer> {
  const { directory } = options;
  const { hostname, port: serverPort, username, password } = new URL(options.serverUrl);
  const command = await pathOf('pgbouncer');
  const port = await choosePort(directory, 'pgbouncer');
  const folder = join(directory, 'configuration');

  let server: ServerProcess | undefined;
  await withPostgresHome(folder, async (home) => {
    const settings = {
      listen_addr: LOOPBACK,
      listen_port: port,
      unix_socket_dir: '',
      auth_type: 'scram-sha-256',
      auth_file: join(home.path, 'users'),
      pool_mode: 'transaction',
      // It refuses to run as root, but only root may be able to reach the program, so it changes user itself.
      ...(home.user && { user: home.user.name }),
      ...options.settings,
    };
    const lines = Object.entries(settings).map(([name, value]) => `${name} = ${value}`);
    const ini = ['[databases]', `* = host=${hostname} port=${serverPort || 5432}`, '[pgbouncer]', ...lines];
    const credentials = [username, password].map((part) => `"${decodeURIComponent(part)}"`);
    await writeFile(join(folder, 'pgbouncer.ini'), `${ini.join('\n')}\n`);
    await writeFile(join(folder, 'users'), `${credentials.join(' ')}\n`);
    server = new ServerProcess({
      name: 'PgBouncer',
      directory,
      command,
      args: [join(folder, 'pgbouncer.ini')],
      readyLine: 'process up',
      signalWhenOrphaned: 'KILL',
      descriptor: home.descriptor,
    });
    await server.start();
  });
  return { port, stop: async () => server?.stop('SIGKILL') };
}
