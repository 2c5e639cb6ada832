import { expect, test } from '@jest/globals';
import pg from 'pg';
import { createDatabase } from '#local-stack';
import {
  eventually,
  findingsFor,
  type Hookline,
  onCleanup,
  runCommand,
  startHookline,
} from '../harness/index.js';

async function newDatabase(): Promise<{ DATABASE_URL: string }> {
  const database = await createDatabase(process.env.TEST_DATABASE_URL!);
  onCleanup(() => database.drop());
  return { DATABASE_URL: database.url };
}

/** Nothing may be connected to the original. */
async function copyOf({ databaseUrl }: Hookline): Promise<{ DATABASE_URL: string }> {
  const copy = await newDatabase();
  const [name, original] = [copy.DATABASE_URL, databaseUrl].map((url) => new URL(url).pathname.slice(1));
  const client = new pg.Client(process.env.TEST_DATABASE_URL);
  await client.connect();
  await client.query(`DROP DATABASE ${name}`);
  await client.query(`CREATE DATABASE ${name} TEMPLATE ${original}`).finally(() => client.end());
  return copy;
}

async function expectRefusal(
  { settings, prefix }: Hookline,
  database: object,
  ...options: string[]
): Promise<void> {
  const { exitCode, stdout, stderr } = await runCommand(['serve', ...options], { ...settings, ...database });
  expect({ exitCode, stderr }).toEqual({
    exitCode: 1,
    stderr: expect.stringContaining(`HOOKLINE_PREFIX "${prefix}"`),
  });
  expect(stdout).not.toContain('"msg":"ready"');
}

async function expectDelivery(hookline: Hookline): Promise<void> {
  const { tenant, endpoint } = await hookline.subscriber();
  await endpoint.reaches(await tenant.publish(), 'delivered');
}

test.concurrent('a second database is refused, until one command hands it the prefix', async () => {
  const hookline = await startHookline();
  const second = await newDatabase();
  const env = { ...hookline.settings, ...second };
  expect((await findingsFor(env))['kafka.prefix']).toMatchObject({ status: 'failed' });

  await expectRefusal(hookline, second);
  await expectRefusal(hookline, second, '--roles', 'api');
  await expectRefusal(hookline, second, '--processes', '2');
  expect(await runCommand(['claim-prefix'], env)).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('Stop it first'),
  });
  await expectDelivery(hookline);
  expect((await findingsFor(hookline.settings))['kafka.prefix']).toMatchObject({ status: 'ok' });

  await hookline.stop();
  await expectRefusal(hookline, second);
  const api = await hookline.start(['api']);
  const ended = api.ended();
  expect(await runCommand(['claim-prefix'], env)).toMatchObject({ exitCode: 0 });
  expect(await ended).toBe(1);
  await hookline.start(undefined, second);
  await expectDelivery(hookline);
  await expectRefusal(hookline, {});
});

test.concurrent('a restored backup starts, but not beside its original', async () => {
  const hookline = await startHookline();
  await hookline.stop();
  const copy = await copyOf(hookline);

  await hookline.start(undefined, copy);
  await expectDelivery(hookline);
  await expectRefusal(hookline, {});
  await hookline.stop();

  await hookline.start();
  await expectDelivery(hookline);
});

test.concurrent(
  'a backup from before prefixes were claimed gets the same id each time that it is migrated',
  async () => {
    const hookline = await startHookline();
    await hookline.stop();
    const migrateAgain = async () => {
      await hookline.sql(`
      DROP TABLE installation, source_gaps;
      ALTER TABLE sources DROP history_before;
      ALTER TABLE source_positions DROP last_checksum, DROP last_epoch, DROP log_id, DROP history_end;
      DELETE FROM migrations WHERE name LIKE 'WatchSourceLogs%'`);
      expect(await runCommand(['migrate'], hookline.settings)).toMatchObject({ exitCode: 0 });
      return hookline.sql(`SELECT * FROM installation`);
    };

    expect(await migrateAgain()).toEqual(await migrateAgain());
  },
);

test.concurrent('a claim that is lost with its topic is made again', async () => {
  const hookline = await startHookline();

  await hookline.kafka.deleteTopics([hookline.topic('replay')]);

  await eventually(async () =>
    expect((await findingsFor(hookline.settings))['kafka.prefix']?.detail).toContain(
      'belongs to this database',
    ),
  );
  await expectRefusal(hookline, await newDatabase());
});
