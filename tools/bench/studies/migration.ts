import { execaNode } from 'execa';
import pg from 'pg';
import { DataSource } from 'typeorm';
import { SECOND, SecretBox } from '#core';
import { createDatabase } from '#local-stack';
import { MIGRATIONS } from '../../../libs/store/src/migrations/index.js';
import { CLI } from '../../rig/serve-process.js';
import { RELEASED_LAYOUT } from './history.js';
import type { Figures, Rig } from './rig.js';
import { seedInstallation } from './search/seed.js';

/** Those of version 0.1.0. */
const RELEASED_MIGRATIONS = MIGRATIONS.slice(0, 4);
const MOST_SECONDS = 60;

const COUNTS = `
  SELECT count(*)::int AS "Deliveries", count(*) FILTER (WHERE status = 'dead')::int AS "Of those, dead",
    count(*) FILTER (WHERE status IN ('pending', 'retrying'))::int AS "Of those, open"
  FROM deliveries`;

/** Times `hookline migrate` on a database of the first release, which holds the `search` study's history. */
export async function migration(rig: Rig): Promise<Figures> {
  const { adminKey, environment } = rig.job.service;
  const { url, drop } = await createDatabase(rig.settings.databaseUrl);
  const db = new pg.Pool({ connectionString: url });
  const count = async (): Promise<Figures> => ({ ...(await db.query<Figures>(COUNTS)).rows[0] });
  try {
    const released = new DataSource({
      type: 'postgres',
      url,
      migrations: RELEASED_MIGRATIONS,
      migrationsRun: true,
    });
    await (await released.initialize()).destroy();
    await seedInstallation(db, {
      layout: RELEASED_LAYOUT,
      deliveries: rig.plan.events,
      adminKey,
      box: new SecretBox(rig.settings.encryptionKey),
      urlOf: (tenant, copy) => `http://127.0.0.1/${tenant}/${copy}`,
    });
    await db.query('CHECKPOINT');
    const before = await count();

    const { durationMs } = await execaNode(CLI, ['migrate'], { env: { ...environment, DATABASE_URL: url } });

    const seconds = durationMs / SECOND;
    if (seconds > MOST_SECONDS) rig.faults.push(`the migration took over ${MOST_SECONDS} s`);
    const after = await count();
    if (JSON.stringify(after) !== JSON.stringify(before)) {
      rig.faults.push(`there were ${JSON.stringify(before)}`);
    }
    return { ...after, 'Migration, s': seconds };
  } finally {
    await db.end();
    await drop();
  }
}
