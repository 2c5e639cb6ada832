// Installs the chart on a real API server, and runs the pods that its controllers make.
import { readFile, writeFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, expect, jest, test } from '@jest/globals';
import { execa } from 'execa';
import { Api } from '../harness/api.js';
import { eventually, Gate, type Hookline, installHookline, startReceiver } from '../harness/index.js';
import { type ControlPlane, startControlPlane } from '../harness/kubernetes/control-plane.js';
import { CHART, helm } from '../harness/kubernetes/helm.js';
import { type Kubelet, type PodRun, startKubelet } from '../harness/kubernetes/kubelet.js';
import type { Labels, Metadata } from '../harness/kubernetes/objects.js';
import { requireKubernetesPrograms } from '../harness/kubernetes/programs.js';

jest.setTimeout(400_000);

const NAMESPACE = '/api/v1/namespaces/hooks';
/** How long the test's proxy goes on sending requests to a pod after it has last been ready. */
const PROXY_LAG_MS = 1000;

let hookline: Hookline;
let plane: ControlPlane;
let kubelet: Kubelet;
let serviceSelector: Labels;

const componentOf = ({ pod }: PodRun) => pod.metadata.labels['app.kubernetes.io/component']!;
const readyComponents = () => kubelet.ready().map(componentOf).sort();
const endpointOfService = () => kubelet.ready(serviceSelector)[0]!.container.url!;
const api = (url = endpointOfService()) => new Api(() => url, hookline.adminKey);

/** Installs or upgrades. The sources file gives every event of the source topic this tenant. */
async function deploy(tenant: string, values: object = {}): Promise<void> {
  const one = { replicas: 1 };
  await run(['upgrade', '--install', 'hookline', CHART], {
    image: { repository: 'hookline', tag: 'test' },
    settings: {
      KAFKA_BROKERS: hookline.kafka.brokers,
      HOOKLINE_PREFIX: hookline.prefix,
      HOOKLINE_TOPIC_BUDGET: 8,
      HOOKLINE_TENANT_RATE_LIMIT: 1_000_000,
      HOOKLINE_ALLOW_NETWORKS: ['127.0.0.1/32'],
    },
    secrets: { DATABASE_URL: { name: 'postgres', key: 'uri' } },
    sourcesFile: `sources:\n  - { topic: ${hookline.source}, type: value.type, id: value.id, tenant: { constant: ${tenant} } }\n`,
    deployments: { api: one, ingest: one, delivery: one, retry: one, all: one },
    shutdown: { pauseSeconds: 4 },
    ingress: { enabled: true, host: 'hooks.example.com', tlsSecret: 'tls' },
    monitoring: { dashboard: { enabled: true } },
    ...values,
  });
}

async function run(args: string[], values?: object): Promise<void> {
  const flags = ['--namespace', 'hooks', '--wait', '--timeout', '3m'];
  await helm([...args, ...flags], { values, kubeconfig: plane.kubeconfig }).catch((error: unknown) => {
    const logs = kubelet.runs.flatMap(({ pod, container }) => [
      pod.metadata.name,
      ...container.log.slice(-5),
    ]);
    throw new Error([String(error), ...kubelet.failures.map(String), ...logs].join('\n'));
  });
  expect(kubelet.failures).toEqual([]);
}

async function subscribe(tenant: string, url: string): Promise<string> {
  const webhook = { tenant, url, events: ['*'] };
  return (await api().call<{ data: { id: string } }>(201, 'POST', '/api/webhooks', webhook)).data.id;
}

/** Publishes a record to the source topic, and gives the tenant that the running pods read it as. */
async function tenantOfRecord(id: string): Promise<string> {
  await hookline.kafka.publish(hookline.source, [JSON.stringify({ id, type: 'order.paid' })]);
  return eventually(async () => {
    const [event] = await hookline.sql<{ tenant: string }>('SELECT tenant FROM events WHERE id = $1', [id]);
    return event!.tenant;
  });
}

/** Publishes through the Service while `change` replaces every pod, and checks that nobody could tell. */
async function expectUnnoticed(tenant: string, change: () => Promise<void>): Promise<void> {
  const receiver = await startReceiver();
  await subscribe(tenant, receiver.url);
  const before = kubelet.ready();
  const progress = { isDone: false };
  const changing = change()
    .then(() => eventually(() => expect(before.filter(({ state }) => state !== 'ended')).toEqual([])))
    .finally(() => (progress.isDone = true));
  const published: string[] = [];
  const publishing: Promise<unknown>[] = [];
  while (!progress.isDone) {
    const [id, client] = [`evt_${published.length}`, api()];
    published.push(id);
    publishing.push(
      sleep(PROXY_LAG_MS)
        .then(() => client.request('POST', '/api/events', { id, tenant, type: 'order.paid', data: {} }))
        .then(({ status }) => status, String),
    );
    await Promise.race([sleep(100), changing]);
  }
  await changing;
  expect(new Set(await Promise.all(publishing))).toEqual(new Set([202]));
  expect(before.map(({ container }) => container.exitCode)).toEqual(before.map(() => 0));
  await receiver.received(published.length);
  expect(receiver.ids.sort()).toEqual(published.sort());
}

beforeAll(async () => {
  await requireKubernetesPrograms();
  [hookline, plane] = await Promise.all([installHookline(), startControlPlane()]);
  const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
  await plane.call('POST', '/api/v1/namespaces', { metadata: { name: 'hooks', labels } });
  const { HOOKLINE_ADMIN_KEY, HOOKLINE_ENCRYPTION_KEY } = hookline.settings;
  for (const [name, stringData] of Object.entries({
    hookline: { HOOKLINE_ADMIN_KEY, HOOKLINE_ENCRYPTION_KEY },
    postgres: { uri: `${hookline.databaseUrl}\n` },
  })) {
    await plane.call('POST', `${NAMESPACE}/secrets`, { metadata: { name }, stringData });
  }
  kubelet = await startKubelet(plane, NAMESPACE);
  await deploy('007');
  const service = await plane.call<{ spec: { selector: Labels } }>('GET', `${NAMESPACE}/services/hookline`);
  serviceSelector = service.spec.selector;
}, 400_000);

test('a first install migrates, and then runs each role behind one Service', () => {
  const [first] = kubelet.runs;
  expect([componentOf(first!), first!.container.exitCode]).toEqual(['migrate', 0]);
  expect(first!.container.log.join('\n')).toContain('Applied ');
  expect(readyComponents()).toEqual(['api', 'delivery', 'ingest', 'retry']);
  expect(kubelet.ready(serviceSelector).map(componentOf)).toEqual(['api']);
});

test('the namespace that admitted those pods rejects one that is not restricted', async () => {
  const pod = { metadata: { name: 'plain' }, spec: { containers: [{ name: 'plain', image: 'plain' }] } };
  await expect(plane.call('POST', `${NAMESPACE}/pods?dryRun=All`, pod)).rejects.toThrow('restricted');
});

test('each process runs unprivileged, can write nowhere, and has no secret in its environment', async () => {
  for (const { container } of kubelet.ready()) {
    const proc = `/proc/${container.child.pid!}`;
    expect(await readFile(`${proc}/status`, 'utf8')).toMatch(/^Uid:\t1000\t1000\t[^]*^CapEff:\t0+$/m);
    for (const folder of ['', '/tmp', '/app', '/app/dist/apps', '/etc/hookline/secrets']) {
      await expect(writeFile(`${proc}/root${folder}/written`, '')).rejects.toThrow('EROFS');
    }
    const environment = await readFile(`${proc}/environ`, 'utf8');
    for (const text of [hookline.adminKey, hookline.databaseUrl, 'HOOKLINE_PORT=']) {
      expect(environment).not.toContain(text);
    }
  }
});

test('a record is read as the sources file says, and delivered', async () => {
  const receiver = await startReceiver();
  const id = await subscribe('007', receiver.url);
  expect(await tenantOfRecord('first')).toBe('007');
  await receiver.received(1);
  expect(receiver.ids).toEqual(['first']);
  await api().request('DELETE', `/api/webhooks/${id}`);
});

test('the doctor passes inside a pod', async () => {
  const pid = kubelet.ready(serviceSelector)[0]!.container.child.pid!;
  const variables = (await readFile(`/proc/${pid}/environ`, 'utf8')).split('\0').filter(Boolean);
  const enter = [`--target=${pid}`, '--mount', '--root', '--wd', '--setuid=1000', '--setgid=1000'];
  const doctor = ['env', '-i', ...variables, 'node', 'dist/apps/cli/src/main.js', 'doctor'];
  expect((await execa('nsenter', [...enter, ...doctor])).stdout).toContain('postgres.writes');
});

test('the ingress covers the console and every route but health and metrics', async () => {
  const { spec } = await plane.call<{ spec: { rules: [{ http: { paths: { path: string }[] } }] } }>(
    'GET',
    '/apis/networking.k8s.io/v1/namespaces/hooks/ingresses/hookline',
  );
  const { paths } = await api().call<{ paths: object }>(200, 'GET', '/api/openapi.json');
  const hidden = [...Object.keys(paths), '/console/'].filter(
    (route) => !spec.rules[0].http.paths.some(({ path }) => route.startsWith(`${path}/`)),
  );
  expect(hidden.sort()).toEqual(['/health/live', '/health/ready', '/metrics']);
  expect((await fetch(`${endpointOfService()}/console/`)).status).toBe(200);
});

test('each disruption budget counts the pod of its own deployment', async () => {
  await eventually(async () => {
    const budgets = await plane.list<{ metadata: Metadata; status: object }>(
      '/apis/policy/v1/namespaces/hooks/poddisruptionbudgets',
    );
    const status = { expectedPods: 1, currentHealthy: 1, disruptionsAllowed: 1 };
    expect(budgets).toMatchObject(readyComponents().map(() => ({ status })));
  });
});

test("the gauges that scaling reads stay at 0 while a paused webhook's deliveries are overdue", async () => {
  const id = await subscribe('paused', (await startReceiver()).url);
  await api().call(200, 'PATCH', `/api/webhooks/${id}`, { paused: true });
  await api().call(202, 'POST', '/api/events', { tenant: 'paused', type: 'order.paid', data: {} });
  const [retry] = kubelet.ready({ 'app.kubernetes.io/component': 'retry' });
  await eventually(async () => {
    const page = await (await fetch(`${retry!.container.url!}/metrics`)).text();
    expect(page).toMatch(/^hookline_delivery_overdue_seconds{held_by="pause"} [1-9]/m);
    expect(page).toMatch(/^hookline_delivery_overdue_seconds{held_by="nothing"} 0$/m);
    expect(page).toMatch(/^hookline_consumer_lag_records{stage="sources"} 0$/m);
  });
});

test('a new sources file replaces every pod, with no publish rejected, lost or repeated', async () => {
  await expectUnnoticed('upgrading', () => deploy('008'));
  expect(await tenantOfRecord('second')).toBe('008');
});

test('so does a rollback', async () => {
  await expectUnnoticed('rolling-back', () => run(['rollback', 'hookline', '1']));
  expect(await tenantOfRecord('third')).toBe('007');
});

test('a failed migration ends an upgrade before any pod is replaced', async () => {
  const before = kubelet.ready();
  const secrets = { DATABASE_URL: { key: 'HOOKLINE_ADMIN_KEY' } };
  await expect(deploy('009', { secrets })).rejects.toThrow(/pre-upgrade[^]*must start with postgres/);
  expect(kubelet.ready()).toEqual(before);
});

test('the layout changes to one deployment for all roles, by way of both', async () => {
  await expectUnnoticed('combining', async () => {
    await deploy('007', { layout: 'both' });
    await deploy('007', { layout: 'combined' });
  });
  expect(readyComponents()).toEqual(['all']);
});

test('an uninstall lets a request in flight finish', async () => {
  const gate = new Gate();
  const receiver = await startReceiver(gate.answer);
  await subscribe('last', receiver.url);
  await api().call(202, 'POST', '/api/events', { tenant: 'last', type: 'order.paid', data: {} });
  await receiver.received(1);
  const { container } = kubelet.ready()[0]!;
  await run(['uninstall', 'hookline']);
  await eventually(() => expect(container.log.join()).toContain('"msg":"draining"'));
  gate.open();
  expect(await container.exited).toBe(0);
  const stored = await hookline.sql(
    "SELECT status FROM deliveries JOIN events ON seq = event_seq WHERE tenant = 'last'",
  );
  expect(stored).toEqual([{ status: 'delivered' }]);
});
