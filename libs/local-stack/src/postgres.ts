import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { chown, mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { choosePort, LOOPBACK } from './ports.js';
import { type PostgresHome, withPostgresHome } from './postgres-home.js';
import { detach, promote, reconfigure, untilStreaming } from './postgres-replication.js';
import { pathOf } from './programs.js';
import { remember } from './remember.js';
import { SERVER_MARK, ServerProcess, untilPreviousServerExits } from './server-process.js';

const USER = 'hookline';

const SETTINGS = {
  cluster_name: SERVER_MARK,
  listen_addresses: LOOPBACK,
  // The default folder for the socket is not writable by every user.
  unix_socket_directories: '',
  max_connections: 200,
  shared_buffers: '512MB',
  max_wal_size: '4GB',
};

export interface LocalPostgres {
  url: string;
  stop: () => Promise<void>;
  /** Starts it again after a stop, on the same port and data. */
  start: () => Promise<void>;
  /** Takes a physical backup while it runs, in place of any earlier one. */
  backUp: () => Promise<void>;
  /** Replaces a stopped server's data with the backup, which is used up. */
  restore: () => Promise<void>;
  /** Starts an asynchronous standby of it, with the same password, and waits until that is connected to it. */
  startStandby: (directory: string) => Promise<LocalStandby>;
  /** Sets `default_transaction_read_only`, for open connections too, as one does to fence a former primary. */
  setReadOnly: (isReadOnly: boolean) => Promise<void>;
}

export interface LocalStandby extends LocalPostgres {
  /** Waits for what the primary has committed by now, and takes nothing more from it. */
  detach: () => Promise<void>;
  promote: () => Promise<void>;
}

interface PostgresOptions {
  directory: string;
  /** Texts to put in the data folder, by name, such as `pg_hba.conf` and `server.key`. */
  files?: Record<string, string>;
}

/** Starts Postgres on loopback, behind a generated password. */
export function startPostgres(options: PostgresOptions): Promise<LocalPostgres> {
  return startServer(options);
}

async function startServer(options: PostgresOptions, primary?: URL): Promise<LocalPostgres> {
  const directory = resolve(options.directory);
  const folder = join(directory, 'cluster');
  const command = await pathOf('postgres');
  await mkdir(directory, { recursive: true });
  await untilPreviousServerExits(directory);
  const password = primary?.password ?? (await postgresPassword(directory));
  const port = await choosePort(directory, 'postgres');
  const settings = Object.entries({ ...SETTINGS, port }).map(([name, value]) => `--${name}=${value}`);
  const url = postgresUrl(password, port, 'postgres');
  const bin = dirname(command);

  let server: ServerProcess | undefined;
  const start = (): Promise<void> =>
    withPostgresHome(folder, async (home) => {
      if (server?.running) return;
      if (!existsSync(join(folder, 'data'))) {
        if (primary) await copyCluster(bin, home, primary, 'data', ['--write-recovery-conf']);
        else await createCluster(bin, folder, home, password);
      }
      for (const [name, content] of Object.entries(options.files ?? {})) {
        await writeFile(join(folder, 'data', name), content, { mode: 0o600 });
        if (home.user) await chown(join(folder, 'data', name), home.user.uid, home.user.gid);
      }
      // No server of ours is running, but after a crash this file may name some other live process.
      await rm(join(folder, 'data', 'postmaster.pid'), { force: true });
      server = new ServerProcess({
        name: 'Postgres',
        directory,
        command,
        args: ['-D', join(home.path, 'data'), ...settings],
        readyLine: 'database system is ready to accept',
        signalWhenOrphaned: 'INT',
        user: home.user,
        descriptor: home.descriptor,
      });
      await server.start();
    });

  const backUp = (): Promise<void> =>
    withPostgresHome(folder, async (home) => {
      await rm(join(folder, 'backup'), { recursive: true, force: true });
      await copyCluster(bin, home, new URL(url), 'backup');
    });

  const restore = async (): Promise<void> => {
    if (server?.running) throw new Error('Stop Postgres before restoring it.');
    if (!existsSync(join(folder, 'backup'))) throw new Error('There is no backup to restore.');
    await rm(join(folder, 'data'), { recursive: true });
    await rename(join(folder, 'backup'), join(folder, 'data'));
  };

  await start();
  // SIGINT is the fast shutdown; SIGTERM would wait for every client to leave.
  return {
    url,
    start,
    stop: async () => server?.stop('SIGINT'),
    backUp,
    restore,
    startStandby: async (directory) => {
      const standby = await startServer({ directory }, new URL(url));
      await untilStreaming(standby.url);
      return { ...standby, detach: () => detach(standby.url, url), promote: () => promote(standby.url) };
    },
    setReadOnly: (isReadOnly) => reconfigure(url, 'default_transaction_read_only', isReadOnly ? 'on' : 'off'),
  };
}

export function postgresPassword(directory: string): Promise<string> {
  return remember(join(directory, 'postgres-password'), () => randomBytes(24).toString('hex'));
}

export function postgresUrl(password: string, port: number, database: string): string {
  return `postgres://${USER}:${password}@${LOOPBACK}:${port}/${database}`;
}

/** Builds the cluster under another name, so that an interrupted run leaves nothing that looks usable. */
async function createCluster(
  bin: string,
  folder: string,
  home: PostgresHome,
  password: string,
): Promise<void> {
  const passwordFile = join(folder, 'password');
  await rm(join(folder, 'partial'), { recursive: true, force: true });
  await writeFile(passwordFile, password, { mode: 0o600 });
  if (home.user) await chown(passwordFile, home.user.uid, home.user.gid);

  const args = [
    `--pgdata=${join(home.path, 'partial')}`,
    `--pwfile=${join(home.path, 'password')}`,
    `--username=${USER}`,
    '--auth=scram-sha-256',
    '--encoding=UTF8',
    '--locale=C',
  ];
  await runTool(join(bin, 'initdb'), args, home).finally(() => rm(passwordFile));
  await rename(join(folder, 'partial'), join(folder, 'data'));
}

function copyCluster(
  bin: string,
  home: PostgresHome,
  source: URL,
  name: string,
  flags: string[] = [],
): Promise<void> {
  const from = [`--host=${source.hostname}`, `--port=${source.port}`, `--username=${source.username}`];
  const args = [...from, `--pgdata=${join(home.path, name)}`, '--checkpoint=fast', '--no-sync', ...flags];
  return runTool(join(bin, 'pg_basebackup'), args, home, { PGPASSWORD: source.password });
}

async function runTool(
  command: string,
  args: string[],
  home: PostgresHome,
  env: Record<string, string> = {},
): Promise<void> {
  const tool = spawn(command, args, {
    ...home.user,
    cwd: '/',
    env: { ...process.env, ...env },
    stdio: ['ignore', 'ignore', 'pipe', home.descriptor ?? 'ignore'],
  });
  const [errors] = await Promise.all([tool.stderr && text(tool.stderr), once(tool, 'close')]);
  if (tool.exitCode !== 0) throw new Error(`${command} failed:\n${errors ?? ''}`);
}
