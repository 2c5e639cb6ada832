import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { claimDirectory } from './claim-directory.js';
import { dockerAnswers, hasContainers, type Service, startContainers } from './compose.js';
import { startKafka } from './kafka.js';
import { programsForKafka } from './kafka-jars.js';
import { startPostgres } from './postgres.js';
import { missingPrograms, type Program, requirePrograms } from './programs.js';
import { settleAll } from './settle-all.js';

export interface LocalStack {
  brokers: string[];
  databaseUrl: string;
  stop: () => Promise<void>;
}

interface LocalStackOptions {
  /** Holds the data, which survives a restart. */
  directory: string;
  /** A server named by `KAFKA_BROKERS` or `DATABASE_URL` here is used instead of being started. */
  env: Record<string, string | undefined>;
  /** The caller will delete `directory`, so any Docker volumes go too. */
  temporary?: boolean;
}

/** Provides a Kafka and a Postgres, starting those that `env` does not name. */
export async function startLocalStack(options: LocalStackOptions): Promise<LocalStack> {
  const { env, temporary = false } = options;
  const directory = resolve(options.directory);
  let brokers = (env.KAFKA_BROKERS ?? '').split(/[\s,]+/).filter(Boolean);
  let databaseUrl = env.DATABASE_URL ?? '';
  const services: Service[] = [];
  if (brokers.length === 0) services.push('kafka');
  if (databaseUrl === '') services.push('postgres');

  const release = await claimDirectory(directory);
  const started: { stop: () => Promise<void> }[] = [];
  const stop = (): Promise<void> =>
    settleAll(started.splice(0).map((server) => server.stop())).finally(release);

  const startNatively = async (service: Service): Promise<void> => {
    if (service === 'kafka') {
      const kafka = await startKafka({ directory: join(directory, service) });
      started.push(kafka);
      brokers = kafka.brokers;
    } else {
      const postgres = await startPostgres({ directory: join(directory, service) });
      started.push(postgres);
      databaseUrl = postgres.url;
    }
  };

  try {
    if (await shouldUseContainers(directory, services)) {
      console.error(`Starting ${services.join(' and ')} with Docker Compose.`);
      const containers = await startContainers(directory, services, temporary);
      started.push(containers);
      if (services.includes('kafka')) brokers = containers.brokers;
      if (services.includes('postgres')) databaseUrl = containers.databaseUrl;
    } else {
      await requirePrograms(programsFor(services));
      await settleAll(services.map(startNatively));
    }
  } catch (error) {
    await stop();
    throw error;
  }
  return { brokers, databaseUrl, stop };
}

/** A directory keeps using Docker or local servers, whichever it first used, since its data is there. */
async function shouldUseContainers(directory: string, services: Service[]): Promise<boolean> {
  if (services.length === 0 || services.some((service) => existsSync(join(directory, service)))) return false;
  if (hasContainers(directory)) return true;
  return (await missingPrograms(programsFor(services))).length > 0 && dockerAnswers();
}

function programsFor(services: Service[]): Program[] {
  return services.flatMap((service) => (service === 'kafka' ? programsForKafka() : ['postgres']));
}
