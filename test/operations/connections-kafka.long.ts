import { createPrivateKey } from 'node:crypto';
import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { type AddressInfo, connect, createServer } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { beforeAll, expect, test } from '@jest/globals';
import kafkajs from 'kafkajs';
import { type Certificates, issueCertificates } from '../harness/certificates.js';
import { diagnose, expectDelivery, tryKafka } from '../harness/connecting.js';
import {
  eventually,
  installHookline,
  inTurn,
  onCleanup,
  runCommand,
  startLoad,
  temporaryDirectory,
  type TopicPlan,
} from '../harness/index.js';
import { HooklineProcess, ROLES, type Settings } from '../harness/process.js';
import { KAFKA_PASSWORD, type Listeners, SESSION_MS, startSecureKafka } from '../harness/secure-kafka.js';
import { startTokenIssuer, type TokenIssuer, unsignedJwt } from '../harness/token-issuer.js';

const { AclOperationTypes, AclPermissionTypes, AclResourceTypes, ResourcePatternTypes } = kafkajs;
const WRONG_SECRET = 'not-the-secret';

let pki: Certificates;
let listeners: Listeners;
let issuer: TokenIssuer;

beforeAll(async () => {
  pki = await issueCertificates('127.0.0.1');
  listeners = await startSecureKafka(pki);
  issuer = await startTokenIssuer(600);
});

const at = (listener: keyof Listeners) => ({
  KAFKA_BROKERS: listeners[listener],
  KAFKA_SSL_CA: pki.ca.certFile,
});
const login = (mechanism: string, password = KAFKA_PASSWORD) => ({
  KAFKA_SASL_MECHANISM: mechanism,
  KAFKA_SASL_USERNAME: 'hookline',
  KAFKA_SASL_PASSWORD: password,
});
const install = (settings: Settings) =>
  installHookline({ HOOKLINE_TOPIC_BUDGET: '1', ...settings }, { brokers: listeners.plaintext });

async function tokenModule(source: string) {
  const file = join(await temporaryDirectory(), 'token.mjs');
  await writeFile(file, source);
  return { KAFKA_SASL_MECHANISM: 'OAUTHBEARER', KAFKA_OAUTH_MODULE: file };
}

test.each<[string, () => Settings | Promise<Settings>]>([
  ['TLS', () => at('tls')],
  [
    'mutual TLS, with PEM text and an encrypted key',
    () => ({
      KAFKA_BROKERS: listeners.mutual,
      KAFKA_SSL_CA: pki.ca.cert.replaceAll('\n', '\\n'),
      KAFKA_SSL_CERT: pki.client.cert,
      KAFKA_SSL_KEY: createPrivateKey(pki.client.key)
        .export({ type: 'pkcs8', format: 'pem', cipher: 'aes-256-cbc', passphrase: 'open up' })
        .toString(),
      KAFKA_SSL_KEY_PASSWORD: 'open up',
    }),
  ],
  [
    'SCRAM-SHA-256 without TLS',
    () => ({
      KAFKA_BROKERS: listeners.bare,
      KAFKA_SECURITY_PROTOCOL: 'SASL_PLAINTEXT',
      ...login('SCRAM-SHA-256'),
    }),
  ],
  ['SCRAM-SHA-512', () => ({ ...at('sasl'), ...login('scram-sha-512') })],
  [
    "OAUTHBEARER from the operator's module",
    async () => ({
      ...at('sasl'),
      ...(await tokenModule(
        `export default async () => ({ token: '${unsignedJwt('kafka', 600)}', expiryTime: Date.now() + 600_000 });`,
      )),
    }),
  ],
])('a webhook is delivered over %s', async (_, settings) => {
  await expectDelivery(await install(await settings()));
});

test('a broker can be named by its IPv6 address', async () => {
  const { hostname, port } = new URL(`tcp://${listeners.plaintext}`);
  let connectionsOverIpv6 = 0;
  const forwarder = createServer((socket) => {
    connectionsOverIpv6++;
    pipeline(socket, connect(Number(port), hostname), socket, () => undefined);
  });
  await once(forwarder.listen(0, '::1'), 'listening');
  onCleanup(() => void forwarder.close());

  await expectDelivery(
    await install({ KAFKA_BROKERS: `[::1]:${(forwarder.address() as AddressInfo).port}` }),
  );

  expect(connectionsOverIpv6).toBeGreaterThan(0);
});

test('connections share a short-lived token, and re-authenticate under load without a failure', async () => {
  const lifeSeconds = 6;
  const { settings, issuedAt } = await startTokenIssuer(lifeSeconds);
  const hookline = await install({
    ...at('sasl'),
    ...settings,
    KAFKA_OAUTH_EXTENSIONS: 'logicalCluster=one',
  });
  const { log } = await hookline.start();
  const { tenant, receiver } = await hookline.subscriber();
  const [linesBefore, startedAt] = [log.length, Date.now()];

  const load = startLoad(tenant);
  await eventually(() => expect(issuedAt.at(-1)).toBeGreaterThan(startedAt + 2 * SESSION_MS));
  const ids = [...(await load.stop()), await tenant.publish()];

  await receiver.received(ids.length);
  expect(receiver.ids.toSorted()).toEqual(ids.toSorted());
  expect(log.slice(linesBefore).filter((line) => /"level":"(warn|error)"/.test(line))).toEqual([]);
  const pauses = issuedAt.slice(1).map((time, index) => time - issuedAt[index]!);
  expect(Math.min(...pauses)).toBeGreaterThan((lifeSeconds * 1000) / 3);
  expect(Math.max(...pauses)).toBeLessThan(lifeSeconds * 1000);
});

test('over PLAIN, the ACLs of `topics plan` are all that Hookline and its commands need', async () => {
  const hookline = await install({ ...at('sasl'), ...login('PLAIN'), KAFKA_SASL_USERNAME: 'limited' });
  const { kafka, settings, source } = hookline;
  const plan = JSON.parse((await runCommand(['topics', 'plan', '--json'], settings)).stdout) as TopicPlan;
  await kafka.admin.createTopics({
    waitForLeaders: false,
    topics: plan.topics.map(({ name, partitions, configs }) => ({
      topic: name,
      numPartitions: partitions,
      configEntries: Object.entries(configs).map(([name, value]) => ({ name, value: String(value) })),
    })),
  });
  expect((await diagnose(settings))['kafka.topic_rights']).toMatchObject({ status: 'failed' });
  const codeOf = <Codes>(codes: Codes, name: string) => codes[name.toUpperCase() as keyof Codes];
  await kafka.admin.createAcls({
    acl: plan.acls.flatMap(({ resource_type, name, pattern_type, operations }) =>
      operations.map((operation) => ({
        resourceType: codeOf(AclResourceTypes, resource_type),
        resourceName: name,
        resourcePatternType: codeOf(ResourcePatternTypes, pattern_type),
        principal: 'User:limited',
        host: '*',
        operation: codeOf(AclOperationTypes, operation),
        permissionType: AclPermissionTypes.ALLOW,
      })),
    ),
  });
  await hookline.start();

  const { tenant, endpoint } = await hookline.subscriber(inTurn(500, 500, 500, 200));
  const id = await tenant.publish();
  const [letter] = await tenant.deadLetters(1);
  await kafka.publish(hookline.topic('replay'), [letter!.line]);
  await endpoint.reaches(id, 'delivered');

  const [findings, preview] = await Promise.all([
    diagnose(settings),
    runCommand(['sources', 'preview', source, '--json'], settings),
  ]);
  expect(Object.values(findings).filter(({ status }) => status !== 'ok')).toEqual([]);
  expect(findings['kafka.connection']!.detail).toBe('Kafka answers over TLS with SASL PLAIN');
  expect(JSON.parse(preview.stdout)).toMatchObject([{ result: 'event', id }]);
});

test('a source that may not be read or seen holds up only itself, and sends no history once it may', async () => {
  const hookline = await install({ ...at('sasl'), ...login('PLAIN'), KAFKA_SASL_USERNAME: 'limited' });
  const { kafka, source } = hookline;
  const [unreadable, empty, hidden] = [
    hookline.sourceNamed('unreadable'),
    hookline.sourceNamed('empty'),
    hookline.sourceNamed('hidden'),
  ];
  const allow = (
    operation: kafkajs.AclOperationTypes,
    resourceName: string,
    resourceType = AclResourceTypes.TOPIC,
  ) => ({
    resourceType,
    resourceName,
    resourcePatternType: ResourcePatternTypes.PREFIXED,
    principal: 'User:limited',
    host: '*',
    operation,
    permissionType: AclPermissionTypes.ALLOW,
  });
  const { ALL, DESCRIBE, READ } = AclOperationTypes;
  await kafka.admin.createAcls({
    acl: [
      allow(ALL, hookline.topic('')),
      allow(ALL, hookline.topic(''), AclResourceTypes.GROUP),
      allow(READ, source),
      allow(DESCRIBE, unreadable),
      allow(DESCRIBE, empty),
    ],
  });
  const withheld = [unreadable, empty, hidden];
  for (const topic of withheld) await kafka.createTopic(topic);
  for (const topic of [unreadable, hidden]) await hookline.tenant().publish({ id: 'history' }, topic);
  hookline.settings.HOOKLINE_SOURCE_TOPICS = [source, ...withheld].join();

  const serving = await hookline.start();

  const { tenant, endpoint } = await hookline.subscriber();
  await endpoint.reaches(await tenant.publish(), 'delivered');
  await eventually(async () => {
    const { status, problems } = await serving.readiness();
    expect([status, problems.sort()]).toEqual([
      'degraded',
      [
        expect.stringMatching(`^${empty}/0 is held up: .*authoriz`),
        `${hidden} is held up: Kafka's ACLs do not let Hookline see it`,
        expect.stringMatching(`^${unreadable}/0 is held up: .*authoriz`),
      ],
    ]);
  });
  await hookline.consumed(source);
  const waiting = await Promise.all(withheld.map((topic) => tenant.publish({}, topic)));
  await kafka.admin.createAcls({ acl: withheld.map((topic) => allow(READ, topic)) });
  await endpoint.allReach(waiting, 'delivered');
  await eventually(async () => expect(await serving.readiness()).toMatchObject({ status: 'ready' }));
  expect(await hookline.sql(`SELECT id FROM events WHERE id = 'history'`)).toEqual([]);
});

test('each mistake is named, and no secret is', async () => {
  const stranger = { KAFKA_SSL_CERT: pki.stranger.certFile, KAFKA_SSL_KEY: pki.stranger.keyFile };
  const otherName = { ...at('tls'), KAFKA_BROKERS: listeners.tls.replace('127.0.0.1', 'localhost') };
  const oauth = { ...at('sasl'), ...issuer.settings };
  const cases: [Settings, RegExp][] = [
    [
      { ...at('tls'), KAFKA_SSL_CA: pki.otherCa.certFile },
      /not from a trusted authority; check KAFKA_SSL_CA/,
    ],
    [{ KAFKA_BROKERS: listeners.tls, KAFKA_SECURITY_PROTOCOL: 'SSL' }, /not from a trusted authority/],
    [{ KAFKA_BROKERS: listeners.tls, KAFKA_SSL_VERIFY: 'none' }, /^connected$/],
    [otherName, /certificate is for another host/],
    [{ ...otherName, KAFKA_SSL_VERIFY: 'ca' }, /^connected$/],
    [at('mutual'), /wants a client certificate/],
    [{ ...at('mutual'), ...stranger }, /wants a client certificate/],
    [at('plaintext'), /not speak TLS/],
    [{ KAFKA_BROKERS: listeners.tls }, /the listener speaks TLS/],
    [{ ...at('sasl'), ...login('PLAIN', WRONG_SECRET) }, /Invalid username or password/],
    [{ ...at('sasl'), ...login('SCRAM-SHA-512', WRONG_SECRET) }, /invalid credentials/],
    [{ ...at('sasl'), ...login('SCRAM-SHA-256') }, /does not support the requested SASL mechanism/],
    [
      { ...oauth, KAFKA_OAUTH_CLIENT_SECRET: WRONG_SECRET },
      /401 invalid_client; check KAFKA_OAUTH_CLIENT_ID/,
    ],
    [{ ...oauth, KAFKA_OAUTH_SCOPE: 'mail' }, /OAUTHBEARER authentication failed.*insufficient_scope/],
    [
      { ...at('sasl'), ...(await tokenModule('export default () => 1')) },
      /KAFKA_OAUTH_MODULE: it must return/,
    ],
    [{ ...at('sasl'), ...(await tokenModule('export const a = 1')) }, /as its default export/],
    [{ ...at('tls'), KAFKA_SSL_CA: pki.ca.keyFile }, /KAFKA_SSL_CA holds no certificate/],
    [{ ...at('mutual'), ...stranger, KAFKA_SSL_CERT: pki.client.cert }, /KAFKA_SSL_KEY is not the key/],
  ];

  const outcomes = await tryKafka(cases.map(([variables]) => variables));

  expect(outcomes).toEqual(cases.map(([, cause]) => expect.stringMatching(cause)));
  expect(outcomes.join()).not.toContain(WRONG_SECRET);
});

test.each<[string, () => Settings, RegExp]>([
  ['password', () => ({ ...at('sasl'), ...login('PLAIN', WRONG_SECRET) }), /Invalid username or password/],
  ['CA', () => ({ ...at('tls'), KAFKA_SSL_CA: pki.otherCa.certFile }), /check KAFKA_SSL_CA/],
])('a wrong %s is named in the log, in readiness and by the doctor', async (_, settings, cause) => {
  const hookline = await install(settings());
  const serving = new HooklineProcess(hookline.settings, ROLES);
  hookline.processes.push(serving);

  const findings = await diagnose(hookline.settings);

  expect(findings['kafka.connection']).toMatchObject({
    status: 'failed',
    detail: expect.stringMatching(cause),
  });
  await eventually(async () => {
    const { url } = JSON.parse(hookline.logged('listening')[0]!) as { url: string };
    const { problems } = (await (await fetch(`${url}/health/ready`)).json()) as { problems: string[] };
    expect(problems.find((problem) => problem.startsWith('Kafka is unavailable'))).toMatch(cause);
    expect(serving.log.join()).toMatch(cause);
  });
  expect(serving.log.join()).not.toContain(WRONG_SECRET);
});

test('a key that cannot be read stops the start', async () => {
  const { settings } = await install({
    ...at('mutual'),
    KAFKA_SSL_CERT: pki.client.cert,
    KAFKA_SSL_KEY: WRONG_SECRET,
  });
  const { exitCode, stderr } = await runCommand(['serve'], settings);
  expect(exitCode).toBe(1);
  expect(stderr).toContain('KAFKA_SSL_KEY is neither PEM text nor a file that can be read (ENOENT)');
  expect(stderr).not.toContain(WRONG_SECRET);
});
