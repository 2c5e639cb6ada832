import { mkdir, writeFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { choosePort, LOOPBACK } from './ports.js';
import { pathOf } from './programs.js';
import { ServerProcess } from './server-process.js';
import { unpackedErlang } from './unpack-rabbitmq.js';

export interface LocalRabbitMq {
  port: number;
  stop: () => Promise<void>;
}

/** Starts one node on loopback, with its own port mapper. `definitions` are its users and the like, as it exports them. */
export async function startRabbitMq(options: {
  directory: string;
  definitions: object;
  settings?: Record<string, string | number>;
}): Promise<LocalRabbitMq> {
  const { directory } = options;
  const command = await pathOf('rabbitmq');
  const port = await choosePort(directory, 'amqp');
  const at = (name: string): string => join(directory, name);
  const settings = {
    'listeners.tcp.default': `${LOOPBACK}:${port}`,
    load_definitions: at('definitions.json'),
    ...options.settings,
  };
  const lines = Object.entries(settings).map(([name, value]) => `${name} = ${value}\n`);
  await writeFile(at('rabbitmq.conf'), lines.join(''));
  await writeFile(at('definitions.json'), JSON.stringify(options.definitions));
  await mkdir(at('epmd'), { recursive: true });

  const env = {
    PATH: [unpackedErlang(), process.env.PATH].join(delimiter),
    HOME: directory,
    ERL_EPMD_ADDRESS: LOOPBACK,
    ERL_EPMD_PORT: String(await choosePort(directory, 'epmd')),
    ERL_FLAGS: '-start_epmd false -kernel inet_dist_use_interface {127,0,0,1}',
    ERL_CRASH_DUMP: at('crash.dump'),
    RABBITMQ_NODENAME: 'rabbit@localhost',
    RABBITMQ_DIST_PORT: String(await choosePort(directory, 'distribution')),
    RABBITMQ_CONF_ENV_FILE: at('rabbitmq-env.conf'),
    RABBITMQ_CONFIG_FILE: at('rabbitmq.conf'),
    RABBITMQ_ADVANCED_CONFIG_FILE: at('advanced.config'),
    RABBITMQ_ENABLED_PLUGINS_FILE: at('enabled_plugins'),
    RABBITMQ_MNESIA_BASE: at('data'),
    RABBITMQ_LOG_BASE: directory,
    RABBITMQ_LOGS: '-',
    // With this the script becomes the node, so a signal reaches the node itself.
    RABBITMQ_ALLOW_INPUT: 'true',
    RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS: '-noinput +sbwt none +sbwtdcpu none +sbwtdio none',
  };
  const common = { env, signalWhenOrphaned: 'KILL' } as const;
  const servers = [
    { name: 'epmd', directory: at('epmd'), command: 'epmd', args: ['-d'], readyLine: 'epmd running' },
    { name: 'RabbitMQ', directory, command, args: [], readyLine: 'started TCP listener' },
  ].map((server) => new ServerProcess({ ...server, ...common }));
  const stop = async (): Promise<void> => {
    for (const server of servers.toReversed()) await server.stop('SIGKILL');
  };
  try {
    for (const server of servers) await server.start();
  } catch (error) {
    await stop();
    throw error;
  }
  return { port, stop };
}
