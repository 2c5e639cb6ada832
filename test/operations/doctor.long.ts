import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { expect, test } from '@jest/globals';
import { execa } from 'execa';
import kafkajs, { type AclEntry } from 'kafkajs';
import {
  CLI,
  eventually,
  type Finding,
  type Hookline,
  installHookline,
  onCleanup,
  runCommand,
  startOwnKafka,
  temporaryDirectory,
} from '../harness/index.js';
import { KafkaClient } from '../harness/kafka.js';

const { AclOperationTypes, AclPermissionTypes, AclResourceTypes, ResourcePatternTypes } = kafkajs;

type Variables = Hookline['settings'];

interface Report {
  ok: boolean;
  target: string;
  checks: Finding[];
}

/** Runs the doctor, and checks what holds for every report. */
async function examine(env: Variables): Promise<Report & { of: Record<string, Finding>; text: string }> {
  const { exitCode, stdout, stderr } = await runCommand(['doctor', '--json'], env);
  const report = JSON.parse(stdout) as Report;
  const hasFailure = report.checks.some(({ status }) => status === 'failed');
  expect({ exitCode, ok: report.ok, stderr }).toEqual({
    exitCode: hasFailure ? 1 : 0,
    ok: !hasFailure,
    stderr: '',
  });
  expect(report.checks.filter(({ status, fix }) => /failed|warning/.test(status) && !fix)).toEqual([]);
  const password = /:([^:@]+)@/.exec(env.DATABASE_URL ?? '')?.[1];
  for (const secret of [password, env.HOOKLINE_ADMIN_KEY, env.HOOKLINE_ENCRYPTION_KEY]) {
    if (secret) expect(stdout).not.toContain(secret);
  }
  return {
    ...report,
    of: Object.fromEntries(report.checks.map((found) => [found.check, found])),
    text: stdout,
  };
}

const notOk = ({ checks }: Report) =>
  Object.fromEntries(
    checks.filter(({ status }) => status !== 'ok').map(({ check, status }) => [check, status]),
  );

/** Gives the port of a new loopback server. */
async function listen(onConnection: (socket: Socket) => void): Promise<number> {
  const server = createServer((socket) => onConnection(socket.on('error', () => undefined).resume()));
  onCleanup(() => server.close());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return (server.address() as AddressInfo).port;
}

test.concurrent(
  'on a new cluster with an authorizer, it changes nothing and finds each missing right',
  async () => {
    const broker = await startOwnKafka({ authorizer: true });
    const hookline = await installHookline({}, { brokers: broker.brokers.join() });
    const { kafka, source, settings } = hookline;

    expect(notOk(await examine(settings))).toEqual({
      'postgres.migrations': 'warning',
      'postgres.writes': 'skipped',
      'postgres.own_faults': 'skipped',
      'postgres.overdue': 'skipped',
      'postgres.source_gaps': 'skipped',
      'kafka.group_rights': 'warning',
      'kafka.members': 'warning',
      'kafka.lag': 'skipped',
      'kafka.source_retention': 'skipped',
    });
    expect(await kafka.topics('')).toEqual([source]);
    expect(await kafka.groups('')).toEqual([]);
    expect(await hookline.sql(`SELECT FROM pg_tables WHERE schemaname = 'public'`)).toEqual([]);

    // Like any cluster in use, it now has group coordinators.
    await eventually(() => kafka.lag('another', source));
    // A client that has used a topic fails at everything once it loses the right to that one.
    const { admin } = new KafkaClient(kafka.brokers);
    const allow = async (
      resourceType: kafkajs.AclResourceTypes,
      resourceName: string,
      operations: kafkajs.AclOperationTypes[],
    ) => {
      const acl = operations.map((operation): AclEntry => ({
        ...{ resourceType, resourceName, operation, principal: 'User:ANONYMOUS', host: '*' },
        permissionType: AclPermissionTypes.ALLOW,
        resourcePatternType: resourceName.endsWith('.')
          ? ResourcePatternTypes.PREFIXED
          : ResourcePatternTypes.LITERAL,
      }));
      await admin.createAcls({ acl });
    };
    const { ALTER, CLUSTER_ACTION, CREATE, DESCRIBE, READ, WRITE } = AclOperationTypes;
    const { CLUSTER, GROUP, TOPIC } = AclResourceTypes;
    const own = hookline.topic('');
    // The first ACL on a resource takes away every right that it does not give.
    await allow(CLUSTER, 'kafka-cluster', [ALTER, CLUSTER_ACTION]);
    await allow(TOPIC, source, [CREATE]);
    await allow(TOPIC, own, [READ]);
    await allow(GROUP, own, [DESCRIBE]);

    await eventually(async () => {
      const { of } = await examine(settings);
      expect(of['kafka.source_topics']).toMatchObject({ status: 'skipped' });
      expect(of['kafka.own_topics']).toMatchObject({
        status: 'failed',
        fix: expect.stringContaining('allow Create'),
      });
      expect(of['kafka.topic_rights']).toMatchObject({ status: 'failed' });
      expect(of['kafka.topic_rights']!.detail).toContain(`Lacks Describe, Read on ${source}`);
      expect(of['kafka.topic_rights']!.detail).toContain(`Lacks Write on ${own}`);
      expect(of['kafka.group_rights']).toMatchObject({
        status: 'failed',
        detail: expect.stringContaining(`Lacks Read on ${own}ingest`),
      });
    });

    await allow(TOPIC, source, [READ]);
    await allow(TOPIC, own, [WRITE, CREATE]);
    await allow(GROUP, own, [READ]);

    await eventually(async () =>
      expect(notOk(await examine(settings))).toEqual({
        'postgres.migrations': 'warning',
        'postgres.writes': 'skipped',
        'postgres.own_faults': 'skipped',
        'postgres.overdue': 'skipped',
        'postgres.source_gaps': 'skipped',
        'kafka.members': 'warning',
      }),
    );
    expect(await kafka.topics(own)).toEqual([]);
  },
);

test.concurrent(
  'with no server named, it checks the `hookline dev` of the folder, and finds it well',
  async () => {
    const { settings } = await installHookline();
    const folder = { HOOKLINE_DEV_DIR: await temporaryDirectory() };
    const dev = execa(process.execPath, [CLI, 'dev'], {
      env: { ...settings, ...folder },
      extendEnv: false,
      reject: false,
    });
    const kill = () => (dev.kill('SIGKILL'), dev);
    onCleanup(kill);
    await once(dev.stdout, 'data');

    const { exitCode, stdout } = await runCommand(['doctor'], folder);

    expect(stdout).toContain('Checking the `hookline dev` of this folder.');
    expect(stdout).toMatch(/^ok +kafka\.members +ingest: 1, delivery: 1, retry: 1$/m);
    expect(stdout).toContain('0 warned, 0 failed, 0 skipped');
    expect(exitCode).toBe(0);

    await kill();

    expect(await examine(folder)).toMatchObject({ ok: false, target: 'environment' });
  },
);

test.concurrent(
  'it finds a wrong key, missing roles, a narrow topic, a missing source and a backlog',
  async () => {
    const hookline = await installHookline();
    const { kafka, source } = hookline;
    await hookline.start(['api', 'retry']);
    await kafka.createTopic(hookline.topic('shared'), 2);
    await kafka.publish(source, Array<string>(10_001).fill('{}'));
    await (await hookline.subscriber()).tenant.post();
    await hookline.sql(`
    UPDATE open_deliveries SET due_at = now() - interval '2 hours';
    UPDATE endpoint_changes SET revision = revision - 7200e6 WHERE revision > 0`);

    const report = await examine({
      ...hookline.settings,
      HOOKLINE_ENCRYPTION_KEY: 'k'.repeat(32),
      HOOKLINE_SOURCE_TOPICS: `${source}:beginning,${hookline.sourceNamed('absent')}`,
    });

    expect(notOk(report)).toEqual({
      'postgres.encryption_key': 'failed',
      'postgres.overdue': 'warning',
      'kafka.source_topics': 'warning',
      'kafka.own_topics': 'failed',
      'kafka.members': 'failed',
      'kafka.lag': 'warning',
    });
    expect(report.of['kafka.own_topics']!.detail).toContain('shared has 2 of 16');
    expect(report.of['kafka.members']!.fix).toContain('--roles ingest,delivery');
    expect(report.of['kafka.lag']!.detail).toContain('sources: 10001');
    expect(await kafka.topics(hookline.sourceNamed('absent'))).toEqual([]);
  },
);

test.concurrent('it names every bad setting at once, and still checks what the good ones allow', async () => {
  const hookline = await installHookline();
  const url = new URL(hookline.databaseUrl);
  url.pathname += '_latin';
  const name = url.pathname.slice(1);
  await hookline.sql(`CREATE DATABASE ${name} TEMPLATE template0 ENCODING 'LATIN1' LOCALE 'C'`);
  onCleanup(() => hookline.sql(`DROP DATABASE ${name} WITH (FORCE)`));
  await hookline.sql(`ALTER DATABASE ${name} SET default_transaction_read_only = on`);

  const report = await examine({
    DATABASE_URL: url.href,
    HOOKLINE_ADMIN_KEY: 'too-short',
    HOOKLINE_TIMEOUT: 'soon',
    HOOKLINE_SMTP_URL: 'smtp://127.0.0.1',
    HOOKLINE_SOURCE_TOPICS: 'hookline.shared',
    HOOKLINE_CA_FILE: CLI,
  });

  const named = report.checks
    .filter(({ check }) => check === 'settings')
    .map(({ detail }) => detail.split(' ')[0]);
  expect(named.sort()).toEqual([
    ...['ADMIN_KEY', 'CA_FILE', 'EMAIL_FROM', 'ENCRYPTION_KEY', 'SOURCE_TOPICS', 'TIMEOUT'].map(
      (end) => `HOOKLINE_${end}`,
    ),
    'KAFKA_BROKERS',
  ]);
  expect(notOk(report)).toMatchObject({
    'postgres.encoding': 'failed',
    'postgres.rights': 'failed',
    'postgres.encryption_key': 'skipped',
    'kafka.connection': 'skipped',
  });
});

test.concurrent('servers that never answer fail within seconds', async () => {
  let firstContact = Infinity;
  const port = await listen(() => (firstContact = Math.min(firstContact, Date.now())));

  const report = await examine({
    DATABASE_URL: `postgres://hookline:s3cret@127.0.0.1:${port}/hookline`,
    KAFKA_BROKERS: `127.0.0.1:${port}`,
  });

  expect(notOk(report)).toMatchObject({ 'postgres.connection': 'failed', 'kafka.connection': 'failed' });
  expect(Date.now() - firstContact).toBeLessThan(10_000);
});

test.concurrent(
  'it tells a wrong password and a wrongly advertised broker from servers that are down',
  async () => {
    const url = new URL(process.env.TEST_DATABASE_URL!);
    url.password = 'not-the-password';
    const [host, port] = process.env.TEST_KAFKA_BROKERS!.split(/[:,]/) as [string, string];
    const deadEnd = await listen((socket) => socket.destroy());
    // In a Metadata answer, a broker's port follows its host.
    const onTheWire = (port: number) => host + Buffer.from([0, 0, port >> 8, port & 255]).toString('latin1');
    const proxy = await listen((client) => {
      const broker = connect(Number(port), host).on('error', () => client.destroy());
      client.on('close', () => broker.destroy()).pipe(broker);
      broker.setEncoding('latin1').on('data', (bytes: string) => {
        client.write(
          bytes.replaceAll(onTheWire(Number(port)), () => onTheWire(deadEnd)),
          'latin1',
        );
      });
    });

    const { of } = await examine({ DATABASE_URL: url.href, KAFKA_BROKERS: `127.0.0.1:${proxy}` });

    expect(of['postgres.connection']).toMatchObject({
      status: 'failed',
      fix: expect.stringContaining('password'),
    });
    expect(of['kafka.connection']).toMatchObject({ status: 'ok' });
    expect(of['kafka.brokers']).toMatchObject({
      status: 'failed',
      detail: expect.stringContaining(`advertises ${host}:${deadEnd}`),
      fix: expect.stringContaining('advertised.listeners'),
    });
  },
);

test.concurrent('a password that breaks the URL is explained, and no part of it is shown', async () => {
  const { of, text } = await examine({ DATABASE_URL: 'postgres://hookline:first/second@127.0.0.1/hookline' });

  expect(of['postgres.connection']).toMatchObject({
    status: 'failed',
    fix: expect.stringContaining('percent-encode'),
  });
  expect(text).not.toMatch(/first|second/);
});
