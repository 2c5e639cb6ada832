// What the chart makes of its values, short of a cluster.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { execa } from 'execa';
import { parse, parseAllDocuments } from 'yaml';
import { pathOf } from '#local-stack';
import { temporaryDirectory } from '../harness/index.js';
import { CHART, helm } from '../harness/kubernetes/helm.js';
import type { Labels, Metadata, PodSpec } from '../harness/kubernetes/objects.js';
import { requireKubernetesPrograms } from '../harness/kubernetes/programs.js';
import { codeBlocks, textOf } from '../harness/manual.js';

interface Rendered {
  kind: string;
  metadata: Metadata;
  data: Labels;
  spec: {
    replicas?: number;
    template: { spec: PodSpec & { serviceAccountName?: string } };
    triggers: { metadata: { query: string } }[];
  };
}

const LEAST = { image: { repository: 'hookline', tag: '1' }, settings: { KAFKA_BROKERS: 'kafka:9092' } };
const enabled = { enabled: true };
const SCALED = {
  deployments: { ingest: { autoscaling: enabled }, delivery: { autoscaling: enabled } },
  autoscaling: { prometheusUrl: 'http://prometheus:9090' },
};
const MONITORED = { monitoring: { podMonitor: enabled, alerts: enabled, dashboard: enabled } };

async function render(values: object, { chart = CHART, release = 'hookline' } = {}): Promise<Rendered[]> {
  const text = await helm(['template', release, chart], { values: { ...LEAST, ...values } });
  return parseAllDocuments(text).map((document) => document.toJS() as Rendered);
}

const settings = (more: object) => ({ settings: { ...LEAST.settings, ...more } });
const ofKind = (objects: Rendered[], kind: string) => objects.filter((object) => object.kind === kind);
const podOf = (objects: Rendered[], kind: string) => ofKind(objects, kind)[0]!.spec.template.spec;
const envOf = ({ containers }: PodSpec) =>
  Object.fromEntries(containers[0].env.map(({ name, value }) => [name, value]));

beforeAll(requireKubernetesPrograms);

test.each(['split', 'combined', 'both'])('helm lint passes the layout %s', async (layout) => {
  const values = { ...LEAST, ...SCALED, ...MONITORED, layout, ingress: { ...enabled, host: 'example.com' } };
  expect(await helm(['lint', '--strict', CHART], { values })).toContain('0 chart(s) failed');
});

test("the guide's examples render together", async () => {
  const directory = await temporaryDirectory();
  const flags: string[] = [];
  for (const [index, block] of codeBlocks('docs/kubernetes.md', 'yaml').entries()) {
    await writeFile(join(directory, `${index}.yaml`), block);
    flags.push('--values', join(directory, `${index}.yaml`));
  }
  const text = await helm(['template', 'hookline', CHART, ...flags]);
  for (const kind of ['Ingress', 'ScaledObject', 'PodMonitor']) expect(text).toContain(`kind: ${kind}`);
});

test.each<[string, object]>([
  ['replica', { deployments: { api: { replica: 3 } } }],
  ['HOOKLINE_RETENSION', settings({ HOOKLINE_RETENSION: '7d' })],
  ['No image is published', { image: {} }],
  ['must not end in a tag', { image: { repository: 'hookline:1', tag: '1' } }],
  ['Set settings.KAFKA_BROKERS', { settings: {} }],
  ['settings.DATABASE_URL would show a secret', settings({ DATABASE_URL: 'postgres://db' })],
  ['settings.OTEL_EXPORTER_OTLP_HEADERS would', settings({ OTEL_EXPORTER_OTLP_HEADERS: 'api-key=word' })],
  ['settings.HOOKLINE_SMTP_URL would show', settings({ HOOKLINE_SMTP_URL: 'smtp://user:word@mail' })],
  ['secrets.DATABASE_URL has no value', { secrets: { DATABASE_URL: null } }],
  ['under both', { ...settings({ KAFKA_SASL_USERNAME: 'a' }), secrets: { KAFKA_SASL_USERNAME: {} } }],
  ['extraEnv sets PORT', { extraEnv: [{ name: 'PORT', value: '80' }] }],
  ['Set ingress.host', { ingress: enabled }],
  ['Set autoscaling.prometheusUrl', { deployments: SCALED.deployments }],
  ['must be from 1', { ...SCALED, deployments: { ingest: { replicas: 9, autoscaling: enabled } } }],
])('bad values are rejected with "%s"', async (message, values) => {
  await expect(render(values)).rejects.toThrow(message);
});

test('settings reach the container as they were written', async () => {
  const objects = await render({
    ...settings({
      KAFKA_BROKERS: ['a:9092', 'b:9092'],
      HOOKLINE_TENANT_RATE_LIMIT: 1_000_000,
      HOOKLINE_TOPIC_BUDGET: 0,
      HOOKLINE_DEAD_LETTER_PAYLOADS: false,
      HOOKLINE_PORTAL_NAME: '$(HOST) {{ pay }}',
    }),
    secrets: { HOOKLINE_CA_FILE: { key: 'ca.crt' }, KAFKA_SSL_CA: {} },
  });
  expect(envOf(podOf(objects, 'Deployment'))).toMatchObject({
    KAFKA_BROKERS: 'a:9092,b:9092',
    HOOKLINE_TENANT_RATE_LIMIT: '1000000',
    HOOKLINE_TOPIC_BUDGET: '0',
    HOOKLINE_DEAD_LETTER_PAYLOADS: 'false',
    HOOKLINE_PORTAL_NAME: '$$(HOST) {{ pay }}',
    HOOKLINE_CA_FILE: '/etc/hookline/secrets/HOOKLINE_CA_FILE',
    KAFKA_SSL_CA_FILE: '/etc/hookline/secrets/KAFKA_SSL_CA',
  });
});

test("the pods run as an annotated account, and the migration needs neither it nor the API's key", async () => {
  const annotations = { 'eks.amazonaws.com/role-arn': 'arn:aws:iam::111122223333:role/hookline' };
  const objects = await render({ serviceAccount: { name: 'sender', annotations } });
  expect(ofKind(objects, 'ServiceAccount')).toMatchObject([{ metadata: { name: 'sender', annotations } }]);
  expect(podOf(objects, 'Deployment').serviceAccountName).toBe('sender');
  expect(JSON.stringify(podOf(objects, 'Job'))).not.toMatch(/sender|ADMIN_KEY/);
});

test('the longest release name gives names that fit', async () => {
  const objects = await render({ ...SCALED, ...MONITORED }, { release: 'r'.repeat(53) });
  expect(Math.max(...objects.map(({ metadata }) => metadata.name.length))).toBeLessThanOrEqual(63);
});

test('a packaged chart has the alerts and the dashboard of monitoring/', async () => {
  const packed = await helm(['package', CHART, '--destination', await temporaryDirectory()]);
  const objects = await render(MONITORED, { chart: /\/\S+\.tgz/.exec(packed)![0] });
  expect(ofKind(objects, 'PrometheusRule')[0]!.spec).toEqual(parse(textOf('monitoring/alerts.yml')));
  expect(ofKind(objects, 'ConfigMap')[0]!.data['hookline.json']).toBe(textOf('monitoring/dashboard.json'));
});

test("scaling follows this installation's lasting lag, and no receiver's backlog", async () => {
  const objects = await render(SCALED);
  const fixed = ofKind(objects, 'Deployment').filter(({ spec }) => spec.replicas !== undefined);
  expect(fixed.map(({ metadata }) => metadata.name)).toEqual(['hookline-api', 'hookline-retry']);

  const [ingest, delivery] = ofKind(objects, 'ScaledObject').map(
    ({ spec }) => spec.triggers[0]!.metadata.query,
  );
  const job = 'job="hookline/default/hookline"';
  const series = {
    [`hookline_consumer_lag_records{${job},stage="sources",pod="a"}`]: '0x9 20000x20',
    [`hookline_consumer_lag_records{${job},stage="sources",pod="b"}`]: '0x9 20000x20',
    [`hookline_consumer_lag_records{${job},stage="delivery"}`]: '900000x30',
    [`hookline_consumer_lag_records{job="hookline/other/hookline",stage="sources"}`]: '900000x30',
    // The first rise is a receiver that has failed for under a minute.
    [`hookline_delivery_overdue_seconds{${job},held_by="nothing"}`]: '0x4 30 60 0x2 40x20',
    ...Object.fromEntries(
      ['pause', 'breaker', 'receiver', 'rate_limit'].map((cause) => [
        `hookline_delivery_overdue_seconds{${job},held_by="${cause}"}`,
        '9000x30',
      ]),
    ),
  };
  const gives = (expr: string | undefined, eval_time: string, value: number) => ({
    expr,
    eval_time,
    exp_samples: [{ labels: '{}', value }],
  });
  const file = join(await temporaryDirectory(), 'scaling.yml');
  const scenario = {
    interval: '30s',
    input_series: Object.entries(series).map(([series, values]) => ({ series, values })),
    promql_expr_test: [
      gives(ingest, '3m', 0),
      gives(delivery, '3m', 0),
      gives(ingest, '10m', 20_000),
      gives(delivery, '10m', 40),
    ],
  };
  await writeFile(file, JSON.stringify({ tests: [scenario] }));
  expect((await execa(await pathOf('promtool'), ['test', 'rules', file])).stdout).toContain('SUCCESS');
});
