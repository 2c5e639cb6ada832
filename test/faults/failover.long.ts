import { expect, test } from '@jest/globals';
import pg from 'pg';
import { prepareDatabase } from '#store';
import { SilenceableProxy } from '../../tools/chaos/installation/proxy.js';
import { diagnose } from '../harness/connecting.js';
import { eventually, installHookline, onCleanup, startOwnPostgres } from '../harness/index.js';
import {
  expectRecoveryFromReadOnly,
  expectRefusals,
  expectWhole,
  untilReadOnly,
} from '../harness/read-only.js';
import { startStandbyOf } from '../harness/servers.js';

const portOf = (url: string) => Number(new URL(url).port);

/** An installation that reaches its Postgres by an address which can be moved to the standby. */
async function startWithStandby() {
  const primary = await startOwnPostgres();
  const hookline = await installHookline({ HOOKLINE_SWEEP_INTERVAL: '1s' }, { databaseUrl: primary.url });
  // Its database is dropped there at the end.
  onCleanup(() => primary.start().then(() => primary.setReadOnly(false)));
  const proxy = new SilenceableProxy(portOf(primary.url));
  onCleanup(() => proxy.close());
  const port = await proxy.listen();
  hookline.settings.DATABASE_URL = Object.assign(new URL(hookline.databaseUrl), { port }).href;
  const [standby] = await Promise.all([startStandbyOf(primary), hookline.start()]);
  return { hookline, primary, standby, moveAddress: () => (proxy.targetPort = portOf(standby.url)) };
}

test.concurrent('while new connections are read-only it is unready, and afterwards whole', async () => {
  await expectRecoveryFromReadOnly(await installHookline());
});

test.concurrent('a start waits for a database that is read-only for the moment', async () => {
  const hookline = await installHookline();
  const { databaseUrl } = hookline;
  const name = new URL(databaseUrl).pathname.slice(1);
  await hookline.sql(`ALTER DATABASE ${name} SET default_transaction_read_only = on`);
  const admin = new pg.Client(process.env.TEST_DATABASE_URL);
  await admin.connect();
  onCleanup(() => admin.end());
  const sessions = async () =>
    Number(
      (
        await admin.query<{ sessions: string }>('SELECT sessions FROM pg_stat_database WHERE datname = $1', [
          name,
        ])
      ).rows[0]!.sessions,
    );
  const before = await sessions();

  const prepared = prepareDatabase(databaseUrl, [Buffer.from('key')]);
  await eventually(async () => expect(await sessions()).toBeGreaterThan(before + 3));
  await admin.query(`ALTER DATABASE ${name} RESET default_transaction_read_only`);

  await prepared;
  expect(await hookline.sql('TABLE encryption_keys')).toHaveLength(1);
});

test.concurrent('it carries on with a standby once that is promoted', async () => {
  const { hookline, primary, standby, moveAddress } = await startWithStandby();
  const { tenant, receiver, endpoint } = await hookline.subscriber();
  const before = await tenant.publishMany(5);
  await endpoint.allReach(before, 'delivered');

  await primary.stop();
  moveAddress();

  await untilReadOnly(hookline);
  const waiting = await tenant.publishMany(10);
  await expectRefusals(hookline, tenant);
  expect((await diagnose(hookline.settings))['postgres.writes']).toMatchObject({
    status: 'failed',
    fix: expect.stringContaining('primary'),
  });

  await standby.promote();

  const ids = [...before, ...waiting, ...(await expectWhole(hookline, tenant))];
  await endpoint.allReach(ids, 'delivered');
  expect(receiver.ids.sort()).toEqual(ids.sort());
});

test.concurrent(
  'it leaves a demoted primary that stays up, and reads again what the standby lacks',
  async () => {
    const { hookline, primary, standby, moveAddress } = await startWithStandby();
    const { tenant, receiver, endpoint } = await hookline.subscriber();
    const kept = await tenant.publishMany(5);
    await endpoint.allReach(kept, 'delivered');
    await standby.detach();
    const lost = await tenant.publishMany(5);
    await endpoint.allReach(lost, 'delivered');
    await hookline.consumed(hookline.source);

    await primary.setReadOnly(true);
    await untilReadOnly(hookline);
    await standby.promote();
    moveAddress();

    const later = await expectWhole(hookline, tenant);
    await endpoint.allReach([...kept, ...lost, ...later], 'delivered');
    expect(receiver.ids.sort()).toEqual([...kept, ...lost, ...lost, ...later].sort());
  },
);
