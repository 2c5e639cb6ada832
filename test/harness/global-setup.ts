import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Program, requirePrograms, startLocalStack } from '#local-stack';

const PROGRAMS_BY_SUITE: Partial<Record<string, Program[]>> = {
  interop: ['curl', 'go', 'kcat', 'pgbouncer', 'promtool', 'python', 'rabbitmq'],
  long: ['firefox', 'go'],
};

declare global {
  /** Jest gives set-up and teardown no other way to share a value. */
  var stopTestStack: (() => Promise<void>) | undefined;
}

/**
 * Starts the Kafka and Postgres that all end-to-end tests share, unless `TEST_KAFKA_BROKERS` and
 * `TEST_DATABASE_URL` name them. Jest maps no module names here, so `#local-stack` is the built one.
 */
export default async function globalSetup(): Promise<void> {
  const programs: Program[] = ['chromium', ...(PROGRAMS_BY_SUITE[process.env.TEST_SUITE ?? ''] ?? [])];
  // They are fetched while the servers start. If one cannot be, only the tests that need it fail.
  const fetching = programs.map((program) =>
    requirePrograms([program]).catch((error: unknown) => console.error(`\n${(error as Error).message}`)),
  );

  const { TEST_KAFKA_BROKERS: givenBrokers, TEST_DATABASE_URL: givenDatabase } = process.env;
  const directory = await mkdtemp(join(tmpdir(), 'hookline-test-'));
  const stack = await startLocalStack({
    directory,
    env: { KAFKA_BROKERS: givenBrokers, DATABASE_URL: givenDatabase },
    temporary: true,
  });
  process.env.TEST_KAFKA_BROKERS = stack.brokers.join();
  process.env.TEST_DATABASE_URL = stack.databaseUrl;

  let stopped: Promise<void> | undefined;
  const stop = (): Promise<void> =>
    (stopped ??= stack.stop().then(() => rm(directory, { recursive: true, force: true })));
  // Jest skips its teardown when interrupted.
  const interrupt = (): void => void stop().finally(() => process.exit(1));
  process.on('SIGINT', interrupt).on('SIGTERM', interrupt);

  globalThis.stopTestStack = async () => {
    await stop();
    process.off('SIGINT', interrupt).off('SIGTERM', interrupt);
    // In watch mode the next run would take these for servers to reuse.
    if (!givenBrokers) delete process.env.TEST_KAFKA_BROKERS;
    if (!givenDatabase) delete process.env.TEST_DATABASE_URL;
  };
  await Promise.all(fetching);
}
