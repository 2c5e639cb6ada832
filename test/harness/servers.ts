import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type LocalKafka, type LocalPostgres, startKafka, startPostgres } from '#local-stack';
import { onCleanup } from './cleanup.js';

/** A Kafka that no other test uses, so that this one may stop it. */
export async function startOwnKafka(options: { authorizer?: boolean } = {}): Promise<LocalKafka> {
  const kafka = await startKafka({ ...options, directory: await temporaryDirectory() });
  onCleanup(() => kafka.stopBroker(0, 'SIGKILL'));
  return kafka;
}

/** A Postgres that no other test uses, so that this one may stop it. */
export async function startOwnPostgres(): Promise<LocalPostgres> {
  const postgres = await startPostgres({ directory: await temporaryDirectory() });
  onCleanup(() => postgres.stop());
  return postgres;
}

export async function temporaryDirectory(): Promise<string> {
  const directory = await mkdtemp(join(tmpdir(), 'hookline-test-'));
  onCleanup(() => rm(directory, { recursive: true, force: true }));
  return directory;
}
