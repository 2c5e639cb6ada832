import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import {
  type KafkaOptions,
  type LocalKafka,
  type LocalPostgres,
  type LocalStandby,
  startKafka,
  startPgBouncer,
  startPostgres,
} from '#local-stack';
import { onCleanup } from './cleanup.js';

/** A Kafka that no other test uses, so that this one may stop it. */
export async function startOwnKafka(options: Omit<KafkaOptions, 'directory'> = {}): Promise<LocalKafka> {
  const kafka = await startKafka({ ...options, directory: await temporaryDirectory() });
  onCleanup(() => Promise.all(kafka.brokers.map((_, index) => kafka.stopBroker(index, 'SIGKILL'))));
  return kafka;
}

/** A Postgres that no other test uses, so that this one may stop it. */
export async function startOwnPostgres(files?: Record<string, string>): Promise<LocalPostgres> {
  const postgres = await startPostgres({ files, directory: await temporaryDirectory() });
  onCleanup(() => postgres.stop());
  return postgres;
}

export async function startStandbyOf(primary: LocalPostgres): Promise<LocalStandby> {
  const standby = await primary.startStandby(await temporaryDirectory());
  onCleanup(() => standby.stop());
  return standby;
}

export async function temporaryDirectory(): Promise<string> {
  const directory = await mkdtemp(join(tmpdir(), 'hookline-test-'));
  onCleanup(() => rm(directory, { recursive: true, force: true }));
  return directory;
}

/** Gives the URL of the same database through a PgBouncer of its own, in transaction mode. */
export async function throughPgBouncer(
  serverUrl: string,
  settings?: Record<string, string | number>,
): Promise<string> {
  const pgBouncer = await startPgBouncer({ directory: await temporaryDirectory(), serverUrl, settings });
  onCleanup(() => pgBouncer.stop());
  return Object.assign(new URL(serverUrl), { port: pgBouncer.port }).href;
}
