import { randomBytes } from 'node:crypto';
import type { Admin } from 'kafkajs';
import { readSettings, type Settings } from '#core';
import { createDatabase, type LocalStack } from '#local-stack';
import { deleteTopics, withAdmin } from '../rig/kafka-admin.js';
import { startServe } from '../rig/serve-process.js';
import type { Service, ServiceControl } from './job.js';
import { until } from '../rig/until.js';
import type { Options } from './options.js';
import type { SettingsFor } from './with-source.js';

export interface Work<Outcome> {
  /** Without it, the topic holds envelopes. */
  source?: SettingsFor;
  /** The settings that it needs. Those on the command line win. */
  settings?: (defaults: Settings) => Record<string, string>;
  /** Every role if left out. */
  roles?: string;
  /** Another build's `hookline` command. */
  cli?: string;
  run: (service: Service, control: ServiceControl) => Promise<Outcome>;
  hasFailed: (outcome: Outcome) => boolean;
}

/** Runs work against a new `hookline serve`, with a database and topics that nothing else has used. */
export async function withService<Outcome>(
  { brokers, databaseUrl }: LocalStack,
  { settings, nodeFlags }: Options,
  signal: AbortSignal,
  work: Work<Outcome>,
): Promise<Outcome> {
  const prefix = `bench-${randomBytes(4).toString('hex')}`;
  const sourceTopic = `${prefix}-events`;
  const adminKey = randomBytes(24).toString('hex');
  await withAdmin(brokers, (admin) => createTopic(admin, sourceTopic));
  const database = await createDatabase(databaseUrl);

  try {
    const basics = {
      DATABASE_URL: database.url,
      KAFKA_BROKERS: brokers.join(','),
      HOST: '127.0.0.1',
      PORT: '0',
      HOOKLINE_ADMIN_KEY: adminKey,
      HOOKLINE_ENCRYPTION_KEY: randomBytes(24).toString('hex'),
      HOOKLINE_PREFIX: prefix,
      HOOKLINE_SOURCE_TOPICS: sourceTopic,
      HOOKLINE_ALLOW_NETWORKS: '127.0.0.1/32',
    };
    const source = await work.source?.(sourceTopic);
    const environment = { ...basics, ...source, ...work.settings?.(readSettings(basics)), ...settings };
    const serveOptions = { nodeFlags, signal, role: work.roles, cli: work.cli };
    let serve = await startServe(environment, serveOptions);
    const service = (): Service => ({
      pid: serve.pid,
      url: serve.url,
      adminKey,
      brokers,
      sourceTopic,
      environment,
    });
    const control: ServiceControl = {
      stop: () => serve.stop().then(service),
      async start() {
        serve = await startServe({ ...environment, PORT: new URL(serve.url).port }, serveOptions);
        return service();
      },
    };
    try {
      const outcome = await work.run(service(), control);
      if (work.hasFailed(outcome)) console.error(serve.recentLog());
      else await serve.stop();
      return outcome;
    } finally {
      // After a failure it may hang, and would not drain.
      serve.signal('SIGKILL');
      await serve.ended;
    }
  } finally {
    await database.drop();
    // Otherwise each scenario would find a broker that carries all the earlier ones' partitions.
    await deleteTopics(brokers, prefix);
  }
}

/** kafkajs's own wait throws if the broker, busy deleting the last run's topics, does not know this one yet. */
async function createTopic(admin: Admin, topic: string): Promise<void> {
  await admin.createTopics({ topics: [{ topic }], waitForLeaders: false });
  const exists = await until(async () => (await admin.listTopics()).includes(topic), 30_000, 100);
  if (!exists) throw new Error(`Kafka never listed ${topic}.`);
}
