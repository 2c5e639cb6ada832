import { expect, test } from '@jest/globals';
import { DAY } from '#core';
import { addPartition, openDatabase, prepareDatabase } from '#store';
import { createDatabase } from '#local-stack';
import { ONLINE_MIGRATIONS } from '../../libs/store/src/migrations/online.js';
import { onCleanup, throughPgBouncer } from '../harness/index.js';
import { BOTH_VALID, SAMPLE, SAMPLE_INDEXES } from './sample-migration.js';

test('two runs of a migration at once, through PgBouncer, finish it and leave no lock behind', async () => {
  const direct = await createDatabase(process.env.TEST_DATABASE_URL!);
  onCleanup(direct.drop);
  const url = await throughPgBouncer(direct.url, { default_pool_size: 2 });
  const keys = [Buffer.from('key')];
  await prepareDatabase(url, keys);
  const database = await openDatabase(direct.url);
  onCleanup(() => database.destroy());
  await addPartition(database.manager, 30 * DAY);
  const migrate = () => prepareDatabase(url, keys, { migrations: [...ONLINE_MIGRATIONS, SAMPLE] });

  await Promise.all([migrate(), migrate()]);

  expect(await database.query(SAMPLE_INDEXES)).toEqual(BOTH_VALID);
  expect(
    await database.query(`SELECT FROM pg_locks JOIN pg_database ON database = pg_database.oid
      WHERE locktype = 'advisory' AND datname = current_database()`),
  ).toEqual([]);
});
