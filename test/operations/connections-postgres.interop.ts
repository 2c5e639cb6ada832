import { beforeAll, describe, expect, test } from '@jest/globals';
import pg from 'pg';
import type { EntityManager } from 'typeorm';
import { createDatabase } from '#local-stack';
import { connectionFailure, openDatabase, tlsWeaknessOf } from '#store';
import { type Certificates, issueCertificates } from '../harness/certificates.js';
import { diagnose, expectDelivery } from '../harness/connecting.js';
import { installHookline, onCleanup, startOwnPostgres, throughPgBouncer } from '../harness/index.js';
import { expectRecoveryFromReadOnly } from '../harness/read-only.js';

async function open(url: string) {
  const database = await openDatabase(url);
  onCleanup(() => database.destroy());
  return database.manager;
}

async function newDatabase() {
  const { url, drop } = await createDatabase(process.env.TEST_DATABASE_URL!);
  onCleanup(drop);
  return url;
}

describe('TLS', () => {
  let pki: Certificates;
  let serverUrl: string;

  beforeAll(async () => {
    pki = await issueCertificates('localhost');
    ({ url: serverUrl } = await startOwnPostgres({
      'server.crt': pki.server.cert,
      'server.key': pki.server.key,
      'root.crt': pki.ca.cert,
      'postgresql.auto.conf': "ssl = on\nssl_ca_file = 'root.crt'\n",
      'pg_hba.conf': [
        'host postgres all all scram-sha-256',
        'hostssl template1 all all scram-sha-256',
        'hostssl all all all scram-sha-256 clientcert=verify-full',
      ].join('\n'),
    }));
  });

  const urlOf = (host: string, pathname: string, search: string) =>
    Object.assign(new URL(serverUrl), { hostname: host, pathname, search }).href;
  const outcomeOf = (url: string) =>
    open(url).then(
      async (db) => {
        const [{ ssl }] = await db.query<[{ ssl: boolean }]>(
          'SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()',
        );
        return ssl ? 'encrypted' : 'plain';
      },
      (error: unknown) => connectionFailure(error).message,
    );

  test('a webhook is delivered over mutual TLS', async () => {
    const hookline = await installHookline({}, { databaseUrl: serverUrl });
    const { ca, client } = pki;
    hookline.settings.DATABASE_URL = urlOf(
      'localhost',
      new URL(hookline.databaseUrl).pathname,
      `sslmode=verify-full&sslrootcert=${ca.certFile}&sslcert=${client.certFile}&sslkey=${client.keyFile}`,
    );

    await expectDelivery(hookline);
  });

  test('a URL gets the TLS that it asks for, or a failure that says why', async () => {
    const [ca, otherCa] = [pki.ca, pki.otherCa].map(({ certFile }) => `sslrootcert=${certFile}`);
    const cases: [host: string, query: string, outcome: RegExp][] = [
      ['localhost', '', /^plain$/],
      ['localhost', 'ssl=false', /^plain$/],
      ['localhost', `sslmode=require&${ca}`, /^encrypted$/],
      ['localhost', `${ca}`, /^encrypted$/],
      ['localhost', 'sslmode=no-verify', /^encrypted$/],
      ['localhost', 'sslmode=require&uselibpqcompat=true', /^encrypted$/],
      ['127.0.0.1', `sslmode=verify-ca&${ca}`, /^encrypted$/],
      ['127.0.0.1', `sslmode=verify-full&${ca}`, /for another host/],
      ['127.0.0.1', `sslmode=verify-ca&${otherCa}`, /not from a trusted authority/],
      ['localhost', 'sslmode=require', /not from a trusted authority/],
      ['localhost', 'sslmode=prefer', /not from a trusted authority/],
      ['localhost', 'ssl=true', /not from a trusted authority/],
      ['localhost', 'sslmode=verify-full&sslrootcert=system', /not from a trusted authority/],
      ['localhost', 'sslmode=verify-ca', /needs a file as sslrootcert/],
      ['localhost', 'sslmode=required', /one of these as sslmode/],
      ['localhost', 'sslMode=require', /unknown TLS parameter/],
      ['localhost', `${ca}.absent`, /sslrootcert that cannot be read \(ENOENT\)/],
      ['localhost', `sslcert=${pki.client.certFile}`, /both sslcert and sslkey/],
      [
        'localhost',
        `${ca}&sslcert=${pki.client.certFile}&sslkey=${pki.stranger.keyFile}`,
        /sslkey is the key of sslcert/,
      ],
    ];

    const outcomes = await Promise.all(
      cases.map(([host, query]) => outcomeOf(urlOf(host, 'postgres', query))),
    );

    expect(outcomes).toEqual(cases.map(([, , outcome]) => expect.stringMatching(outcome)));
    expect(await outcomeOf(urlOf('localhost', 'template1', ''))).toMatch(/add sslmode=verify-full/);
    expect(await outcomeOf(urlOf('localhost', 'any', `${ca}`))).toMatch(/wants a client certificate/);
    expect(await outcomeOf(`${await throughPgBouncer(serverUrl)}?sslmode=prefer`)).toMatch(
      /does not support SSL/,
    );
  });

  test('a connection that is unverified, or unencrypted by omission, gets a warning', async () => {
    const findings = await diagnose({ DATABASE_URL: urlOf('localhost', 'postgres', 'sslmode=no-verify') });

    expect(findings['postgres.connection']).toMatchObject({ status: 'warning' });
    expect(tlsWeaknessOf('postgres://u:p@db.example/x')).toMatch(/not encrypted/);
    expect(tlsWeaknessOf('postgres://u:p@db.example/x?sslmode=disable')).toBeUndefined();
    expect(tlsWeaknessOf('postgres://u:p@localhost/x')).toBeUndefined();
  });
});

describe('PgBouncer in transaction mode', () => {
  const SHOW = `SELECT concat_ws(' ', current_setting('statement_timeout'), current_setting('idle_in_transaction_session_timeout'),
    current_setting('jit'), current_setting('random_page_cost'), current_setting('application_name')) AS settings`;
  const HOOKLINES = [{ settings: '9s 5s off 1.1 hookline' }];

  test('Hookline migrates and delivers through it, and the doctor sees it', async () => {
    const hookline = await installHookline();
    hookline.settings.DATABASE_URL = await throughPgBouncer(hookline.databaseUrl);

    await expectDelivery(hookline);

    expect((await diagnose(hookline.settings))['postgres.session']).toMatchObject({
      status: 'ok',
      detail: expect.stringContaining('Through a pooler'),
    });
  });

  test('while new connections are read-only Hookline is unready, and afterwards whole', async () => {
    const hookline = await installHookline();
    hookline.settings.DATABASE_URL = await throughPgBouncer(hookline.databaseUrl);

    await expectRecoveryFromReadOnly(hookline);
  });

  test.each([
    ['directly', (url: string) => Promise.resolve(url)],
    [
      'on a server connection that another application shares',
      (url: string) => throughPgBouncer(url, { default_pool_size: 1 }),
    ],
  ])('the settings hold for Hookline alone, %s', async (_, route) => {
    const url = await route(await newDatabase());
    const other = new pg.Client(url);
    await other.connect();
    onCleanup(() => other.end());
    const { rows: before } = await other.query(SHOW);
    const db = await open(url);
    const show = async (manager: EntityManager) => {
      expect(await manager.query(SHOW)).toEqual(HOOKLINES);
      expect(await manager.query(`${SHOW} WHERE $1`, [true])).toEqual(HOOKLINES);
    };

    await show(db);
    await db.transaction('REPEATABLE READ', show);
    await expect(db.query('SELECT 1 / $1', [0])).rejects.toThrow('division by zero');
    await show(db);
    await db.transaction(async (migration) => {
      await migration.query('SET LOCAL statement_timeout = 0');
      expect(await migration.query('SELECT current_setting($1) AS value', ['statement_timeout'])).toEqual([
        { value: '0' },
      ]);
    });

    expect((await other.query(SHOW)).rows).toEqual(before);
  });
});

test.concurrent(
  'through PgBouncer, Postgres itself ends a slow statement and an idle transaction',
  async () => {
    const db = await open(await throughPgBouncer(await newDatabase()));
    const failureOf = (work: Promise<unknown>) => work.then(() => 'finished', String);
    const idler = db.dataSource.createQueryRunner();
    await idler.startTransaction();
    await idler.query('SELECT pg_advisory_xact_lock(1)');

    const outcomes = await Promise.all([
      failureOf(db.query('SELECT pg_sleep(30)')),
      failureOf(db.query('SELECT pg_sleep($1)', [30])),
      failureOf(db.query('SELECT pg_advisory_xact_lock(1)')),
    ]);

    const timedOut = expect.stringContaining('statement timeout');
    expect(outcomes).toEqual([timedOut, timedOut, 'finished']);
  },
);

test.concurrent('a transaction may last over 10 s, as long as Postgres keeps answering', async () => {
  const db = await open(process.env.TEST_DATABASE_URL!);

  const answer = await db.transaction(async (transaction) => {
    await transaction.query('SELECT pg_sleep(5.2)');
    return transaction.query<unknown>('SELECT true AS answered FROM pg_sleep(5.2)');
  });

  expect(answer).toEqual([{ answered: true }]);
});
