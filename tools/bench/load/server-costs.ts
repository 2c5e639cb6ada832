import pg from 'pg';
import { readSettings } from '#core';
import type { ServerCosts, Service } from '../job.js';
import { familyCpuUs, findServer } from './server-cpu.js';

type Sizes = Pick<ServerCosts, 'databaseBytes' | 'walBytes'>;

const SIZES = `
  SELECT pg_database_size(current_database())::float8 AS "databaseBytes",
    (pg_current_wal_insert_lsn() - '0/0')::float8 AS "walBytes"`;

/** Starts to watch Postgres and Kafka. The function returned divides what they have used among the deliveries. */
export async function watchServers(service: Service): Promise<(deliveries: number) => Promise<ServerCosts>> {
  const { databaseUrl } = readSettings(service.environment);
  const db = new pg.Pool({ connectionString: databaseUrl });
  const readSizes = async (): Promise<Sizes> => {
    const [sizes] = (await db.query<Sizes>(SIZES)).rows as [Sizes];
    return sizes;
  };
  const postgres = await findServer('postgres', databaseUrl);
  // One broker of several would show only part of the cost.
  const kafka =
    service.brokers.length === 1 ? await findServer('java', `kafka://${service.brokers.join()}`) : undefined;

  const before = await readSizes();
  const [postgresUs, kafkaUs] = [postgres, kafka].map((pid) =>
    pid === undefined ? undefined : watchCpu(pid),
  );
  return async (deliveries) => {
    const each = (total: number): number => Math.round(total / deliveries);
    const cpu = {
      postgresCpuUs: postgresUs ? each(postgresUs()) : null,
      kafkaCpuUs: kafkaUs ? each(kafkaUs()) : null,
    };
    const after = await readSizes();
    await db.end();
    return {
      ...cpu,
      databaseBytes: each(after.databaseBytes - before.databaseBytes),
      walBytes: each(after.walBytes - before.walBytes),
    };
  };
}

function watchCpu(pid: number): () => number {
  const start = familyCpuUs(pid);
  return () => familyCpuUs(pid) - start;
}
