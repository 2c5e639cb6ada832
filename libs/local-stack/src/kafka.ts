import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readdir, stat, truncate, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { execa } from 'execa';
import { type KafkaJava, kafkaJava } from './kafka-jars.js';
import { type KafkaNode, kafkaProperties } from './kafka-properties.js';
import { choosePort, LOOPBACK } from './ports.js';
import { remember } from './remember.js';
import { SERVER_MARK, ServerProcess, untilPreviousServerExits } from './server-process.js';
import { settleAll } from './settle-all.js';

// The last nodes to stop have no quorum to approve their shutdown, and would wait minutes for one.
const CLUSTER_STOP_TIMEOUT_MS = 8000;

export interface LocalKafka {
  brokers: string[];
  stopBroker: (index: number, signal?: 'SIGTERM' | 'SIGKILL') => Promise<void>;
  /** Starts a stopped broker again, on the same port and data. */
  startBroker: (index: number) => Promise<void>;
  /** Notes where a broker's copy of a partition ends. The returned function cuts a killed broker's log back to there. */
  markLog: (index: number, log: { topic: string; partition: number }) => Promise<() => Promise<void>>;
  stop: () => Promise<void>;
}

export interface KafkaOptions extends Pick<KafkaNode, 'authorizer' | 'properties'> {
  directory: string;
  brokers?: number;
  /** More arguments for formatting the storage, such as `--add-scram`. */
  formatArgs?: string[];
}

/** Starts a KRaft cluster on loopback. With three brokers or more, it survives the loss of any one. */
export async function startKafka(options: KafkaOptions): Promise<LocalKafka> {
  const { directory, brokers = 1, authorizer, properties, formatArgs = [] } = options;
  const java = await kafkaJava();
  const nodes: KafkaNode[] = [];
  for (let id = 0; id < brokers; id++) {
    nodes.push({ ...(await placeNode(id, resolve(directory, `broker-${id}`))), authorizer, properties });
  }
  const clusterId = await remember(join(directory, 'cluster-id'), () =>
    randomBytes(16).toString('base64url'),
  );
  const servers = await Promise.all(
    nodes.map((node) => prepareServer(java, [`--cluster-id=${clusterId}`, ...formatArgs], node, nodes)),
  );

  const stop = async (): Promise<void> => {
    const timeoutMs = brokers > 1 ? CLUSTER_STOP_TIMEOUT_MS : undefined;
    await settleAll(servers.map((server) => server.stop('SIGTERM', timeoutMs)));
  };
  const serverAt = (index: number): ServerProcess => {
    const server = servers[index];
    if (!server) throw new RangeError(`There is no broker ${index} in a cluster of ${brokers}`);
    return server;
  };

  try {
    await Promise.all(servers.map((server) => server.start()));
  } catch (error) {
    await stop();
    throw error;
  }
  return {
    brokers: nodes.map((node) => `${LOOPBACK}:${node.port}`),
    stopBroker: async (index, signal = 'SIGTERM') => serverAt(index).stop(signal),
    startBroker: async (index) => serverAt(index).start(),
    markLog: (index, { topic, partition }) =>
      markLog(join(directory, `broker-${index}`, 'data', `${topic}-${partition}`)),
    stop,
  };
}

/** A broker that was killed rebuilds the last segment's indexes as it starts. */
async function markLog(folder: string): Promise<() => Promise<void>> {
  const segments = (await readdir(folder)).filter((name) => name.endsWith('.log')).sort();
  const last = join(folder, segments.at(-1) ?? '');
  const { size } = await stat(last);
  return () => truncate(last, size);
}

async function placeNode(id: number, directory: string): Promise<KafkaNode> {
  await mkdir(directory, { recursive: true });
  await untilPreviousServerExits(directory);
  const port = await choosePort(directory, 'broker');
  return { id, directory, port, controllerPort: await choosePort(directory, 'controller') };
}

async function prepareServer(
  java: KafkaJava,
  formatArgs: string[],
  node: KafkaNode,
  cluster: KafkaNode[],
): Promise<ServerProcess> {
  const properties = join(node.directory, 'server.properties');
  await writeFile(properties, kafkaProperties(node, cluster));
  if (!existsSync(join(node.directory, 'data', 'meta.properties'))) {
    const format = ['format', ...formatArgs, `--config=${properties}`];
    await execa(java.command, [...java.args, 'kafka.tools.StorageTool', ...format], {
      env: { LC_ALL: 'C.UTF-8' },
    });
  }
  return new ServerProcess({
    name: 'Kafka',
    directory: node.directory,
    command: java.command,
    args: [
      `-D${SERVER_MARK}`,
      ...java.args,
      '-Xms256m',
      '-Xmx768m',
      '-Dorg.slf4j.simpleLogger.showDateTime=true',
      '-Dorg.slf4j.simpleLogger.dateTimeFormat=yyyy-MM-dd HH:mm:ss.SSS',
      '-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info',
      'kafka.Kafka',
      properties,
    ],
    readyLine: 'Kafka Server started',
    signalWhenOrphaned: 'KILL',
  });
}
