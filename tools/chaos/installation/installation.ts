import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { startKafka, type LocalKafka } from '#local-stack';
import { deleteTopics, withAdmin } from '../../rig/kafka-admin.js';
import { ENDPOINTS, SOURCE_PARTITIONS, UNREPLICATED_PARTITIONS } from '../load/workload.js';
import { Api } from './api.js';
import { Database } from './database.js';
import { Fleet, type Role } from './fleet.js';
import { PostgresServers } from './postgres-servers.js';
import { SilenceableProxy } from './proxy.js';

const FIRST_PROCESSES: Role[] = ['api', 'ingest', 'ingest', 'delivery', 'delivery', 'retry'];

const SETTINGS = {
  HOST: '127.0.0.1',
  PORT: '0',
  HOOKLINE_ALLOW_NETWORKS: '127.0.0.1/32',
  // The schedule is long enough that no delivery dies, even behind an open breaker.
  HOOKLINE_RETRY_SCHEDULE: ['250ms', ...Array<string>(120).fill('1s')].join(),
  HOOKLINE_SWEEP_INTERVAL: '2s',
  HOOKLINE_PROBE_INTERVAL: '2s',
  HOOKLINE_TOPIC_BUDGET: '16',
};

/** Hookline and everything that it runs on. */
export interface Installation {
  /** Undefined when the run was given a Kafka. */
  kafka: LocalKafka | undefined;
  brokers: string[];
  /** Another cluster, for the endpoints whose destination is Kafka. No fault touches it. */
  customersBrokers: string[];
  prefix: string;
  sourceTopic: string;
  /** A second source, with one replica, which only faults publish to. */
  unreplicatedTopic: string;
  environment: Record<string, string>;
  postgres: PostgresServers;
  proxy: SilenceableProxy;
  database: Database;
  fleet: Fleet;
  api: Api;
}

export interface Site {
  dataDirectory: string;
  logDirectory: string;
  signal: AbortSignal;
  /** Notes something to undo when the run ends, newest first. */
  defer: (step: () => unknown) => void;
}

export async function install(
  options: { kafka?: string[]; plant?: string },
  { dataDirectory, logDirectory, signal, defer }: Site,
): Promise<Installation> {
  const postgres = new PostgresServers(dataDirectory);
  defer(() => postgres.close());
  const { url } = await postgres.startPrimary();
  const database = new Database(url);
  defer(() => database.close());
  const proxiedUrl = new URL(url);
  const proxy = new SilenceableProxy(Number(proxiedUrl.port));
  proxiedUrl.port = String(await proxy.listen());
  defer(() => proxy.close());

  const prefix = `chaos-${randomBytes(4).toString('hex')}`;
  const sourceTopic = `${prefix}-events`;
  const unreplicatedTopic = `${prefix}-unreplicated`;
  const kafka = options.kafka
    ? undefined
    : await startKafka({ directory: join(dataDirectory, 'kafka'), brokers: 3 });
  const brokers = kafka?.brokers ?? options.kafka ?? [];
  defer(kafka?.stop ?? (() => deleteTopics(brokers, prefix)));
  const replicaAssignment = Array.from({ length: UNREPLICATED_PARTITIONS }, (_, partition) => ({
    partition,
    replicas: [partition],
  }));
  const topics = [
    { topic: sourceTopic, numPartitions: SOURCE_PARTITIONS, replicationFactor: -1 },
    kafka
      ? {
          topic: unreplicatedTopic,
          replicaAssignment,
          configEntries: [{ name: 'min.insync.replicas', value: '1' }],
        }
      : { topic: unreplicatedTopic, numPartitions: UNREPLICATED_PARTITIONS, replicationFactor: -1 },
  ];
  await withAdmin(brokers, (admin) => admin.createTopics({ topics, waitForLeaders: false, timeout: 30_000 }));

  const environment = {
    ...SETTINGS,
    DATABASE_URL: proxiedUrl.href,
    KAFKA_BROKERS: brokers.join(),
    HOOKLINE_ADMIN_KEY: randomBytes(24).toString('hex'),
    HOOKLINE_ENCRYPTION_KEY: randomBytes(24).toString('hex'),
    HOOKLINE_PREFIX: prefix,
    HOOKLINE_SOURCE_TOPICS: [sourceTopic, unreplicatedTopic].join(),
  };
  const nodeFlags = options.plant ? [`--import=${import.meta.resolve(`../plants/${options.plant}.js`)}`] : [];
  const fleet = new Fleet({ environment, nodeFlags, logDirectory, signal });
  defer(() => fleet.close());
  const [customersBrokers] = await Promise.all([
    startCustomersKafka(dataDirectory, defer),
    ...FIRST_PROCESSES.map((role) => fleet.start(role)),
  ]);

  const api = new Api(fleet, environment.HOOKLINE_ADMIN_KEY, signal);
  return {
    kafka,
    brokers,
    customersBrokers,
    prefix,
    sourceTopic,
    unreplicatedTopic,
    environment,
    postgres,
    proxy,
    database,
    fleet,
    api,
  };
}

async function startCustomersKafka(dataDirectory: string, defer: Site['defer']): Promise<string[]> {
  const starting = startKafka({ directory: join(dataDirectory, 'customers-kafka') });
  // The run can end while it starts.
  defer(async () => (await starting).stop());
  const { brokers } = await starting;
  const topics = ENDPOINTS.filter(({ kind }) => kind === 'kafka').map(({ name }) => ({
    topic: name,
    numPartitions: 3,
  }));
  await withAdmin(brokers, (admin) => admin.createTopics({ topics, waitForLeaders: false }));
  return brokers;
}
