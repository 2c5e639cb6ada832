import { randomBytes } from 'node:crypto';
import { expect } from '@jest/globals';
import pg from 'pg';
import { createDatabase } from '#local-stack';
import { Api } from './api.js';
import { onCleanup } from './cleanup.js';
import type { RejectedRecord } from './contract.js';
import { watch } from './diagnostics.js';
import type { Endpoint } from './endpoint.js';
import { eventually } from './eventually.js';
import { KafkaClient } from './kafka.js';
import { CLI, HooklineProcess, type Role, ROLES, type Settings } from './process.js';
import { type Answer, type Receiver, startReceiver } from './receiver.js';
import { Tenant, type WebhookFields } from './tenant.js';

interface InstallOptions {
  /** In place of the Kafka that all tests share. */
  brokers?: string;
  /** In place of the Postgres server that all tests share. The installation gets a new database on it. */
  databaseUrl?: string;
  sourcePartitions?: number;
}

export interface Subscriber {
  tenant: Tenant;
  receiver: Receiver;
  endpoint: Endpoint;
}

/** An installation with its own database, topic prefix and source topic, and any number of processes. */
export class Hookline {
  readonly prefix = `test-${randomBytes(4).toString('hex')}`;
  readonly source = this.sourceNamed('events');
  readonly adminKey = randomBytes(24).toString('hex');
  readonly api = new Api(() => this.serving('api').url, this.adminKey);
  readonly processes: HooklineProcess[] = [];
  /** What the next process starts with. */
  readonly settings: Settings;
  /** The build of the `hookline` command that the next process runs. */
  program = CLI;

  constructor(
    readonly kafka: KafkaClient,
    readonly databaseUrl: string,
    settings: Settings,
  ) {
    this.settings = {
      DATABASE_URL: databaseUrl,
      KAFKA_BROKERS: kafka.brokers,
      PORT: '0',
      HOOKLINE_DRAIN_DELAY: '0',
      HOOKLINE_ADMIN_KEY: this.adminKey,
      HOOKLINE_ENCRYPTION_KEY: randomBytes(24).toString('hex'),
      HOOKLINE_PREFIX: this.prefix,
      HOOKLINE_SOURCE_TOPICS: this.source,
      HOOKLINE_TOPIC_BUDGET: '8',
      HOOKLINE_RETRY_SCHEDULE: '200ms,200ms',
      HOOKLINE_ALLOW_NETWORKS: '127.0.0.1/32',
      ...settings,
    };
  }

  /** The full name of a topic or consumer group that Hookline owns. */
  topic(name: string): string {
    return `${this.prefix}.${name}`;
  }

  /** A name for a publisher's topic, which is removed with the installation. */
  sourceNamed(name: string): string {
    return `${this.prefix}-${name}`;
  }

  /** Starts one more process, and waits until it is ready. */
  async start(
    roles: readonly Role[] = ROLES,
    settings: Settings = {},
    options: string[] = [],
  ): Promise<HooklineProcess> {
    const process = new HooklineProcess({ ...this.settings, ...settings }, roles, options, this.program);
    this.processes.push(process);
    await process.ready();
    return process;
  }

  /** Stops every process with SIGTERM, and fails unless each exits cleanly. */
  async stop(): Promise<void> {
    await Promise.all(this.running().map((process) => process.stop()));
  }

  async kill(): Promise<void> {
    await Promise.all(this.running().map((process) => process.kill()));
  }

  tenant(name?: string): Tenant {
    return new Tenant(this, name);
  }

  /** What most tests begin with: a new tenant whose one endpoint points at a new receiver. */
  async subscriber(answer?: Answer, fields?: WebhookFields): Promise<Subscriber> {
    const tenant = this.tenant();
    const receiver = await startReceiver(answer);
    return { tenant, receiver, endpoint: await tenant.subscribe(receiver.url, fields) };
  }

  /**
   * Waits until everything on each topic, in turn, is committed. Hookline commits only finished work, so a
   * request that those records would cause has arrived by then.
   */
  async consumed(...topics: string[]): Promise<void> {
    for (const topic of topics) {
      await eventually(async () => {
        const groups = await this.kafka.groups(this.topic(''));
        const lags = await Promise.all(groups.map((group) => this.kafka.lag(group, topic)));
        expect({ topic, lag: Math.min(...lags) }).toEqual({ topic, lag: 0 });
      });
    }
  }

  /** The records from `topic` on the rejected topic, in their order, once there are at least `count`. */
  rejected(topic: string, count: number): Promise<RejectedRecord[]> {
    return eventually(async () => {
      const all = await this.kafka.readJson<RejectedRecord>(this.topic('rejected'));
      const records = all.filter((record) => record.topic === topic);
      expect(records.length).toBeGreaterThanOrEqual(count);
      return records.sort((a, b) => Number(a.offset) - Number(b.offset));
    });
  }

  /** A counter, summed over the running processes and over every series that has these labels. */
  async metric(name: string, labels: Record<string, string> = {}): Promise<number> {
    const pages = await Promise.all(
      this.running().map(async ({ url }) => (await fetch(`${url}/metrics`)).text()),
    );
    const lines = pages.join('\n').split('\n');
    // Otherwise a renamed metric would pass for a zero.
    if (!lines.some((line) => line.startsWith(`# TYPE ${name} `))) throw new Error(`No process has ${name}`);
    return lines
      .filter((line) => line.split(/[{ ]/)[0] === name)
      .filter((line) =>
        Object.entries(labels).every(([label, value]) => line.includes(`${label}="${value}"`)),
      )
      .reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
  }

  /** The lines that any process, running or not, has logged with this message. */
  logged(message: string): string[] {
    return this.processes.flatMap(({ log }) => log.filter((line) => line.includes(`"msg":"${message}"`)));
  }

  /** Runs one statement on a new connection, so that it works after Postgres has restarted. */
  async sql<Row extends pg.QueryResultRow>(text: string, values: unknown[] = []): Promise<Row[]> {
    const client = new pg.Client(this.databaseUrl);
    await client.connect();
    try {
      return (await client.query<Row>(text, values)).rows;
    } finally {
      await client.end();
    }
  }

  running(): HooklineProcess[] {
    return this.processes.filter((process) => process.running);
  }

  private serving(role: Role): HooklineProcess {
    const process = this.processes.find(({ serving, roles }) => serving && roles.includes(role));
    if (!process) throw new Error(`No running process has the role ${role}`);
    return process;
  }
}

/** Prepares an installation and starts no process. Cleanup removes all of it. */
export async function installHookline(
  settings: Settings = {},
  options: InstallOptions = {},
): Promise<Hookline> {
  const database = await createDatabase(options.databaseUrl ?? process.env.TEST_DATABASE_URL!);
  onCleanup(() => database.drop());
  const kafka = new KafkaClient(options.brokers ?? process.env.TEST_KAFKA_BROKERS!);
  const hookline = new Hookline(kafka, database.url, settings);
  watch(hookline.processes);
  onCleanup(async () => {
    await hookline.kill();
    // A test's own Kafka is thrown away whole, and may be down by now.
    if (!options.brokers) await kafka.deleteTopics(await kafka.topics(hookline.prefix));
  });
  await kafka.createTopic(hookline.source, options.sourcePartitions);
  return hookline;
}

/** An installation with one process that runs every role. */
export async function startHookline(settings?: Settings, options?: InstallOptions): Promise<Hookline> {
  const hookline = await installHookline(settings, options);
  await hookline.start();
  return hookline;
}
