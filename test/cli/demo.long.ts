import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { PassThrough } from 'node:stream';
import { expect, test } from '@jest/globals';
import { execa } from 'execa';
import { AdminClient } from '@hookline/sdk';
import {
  CLI,
  eventually,
  type Hookline,
  installHookline,
  onCleanup,
  runCommand,
  temporaryDirectory,
} from '../harness/index.js';

function runDemo({ settings }: Hookline, folder: string) {
  const env = { ...settings, HOOKLINE_DEV_DIR: folder };
  const demo = execa(process.execPath, [CLI, 'dev', '--demo'], { env, extendEnv: false, reject: false });
  onCleanup(() => (demo.kill('SIGKILL'), demo));
  return demo;
}

async function portalLinkOf(demo: ReturnType<typeof runDemo>): Promise<URL> {
  for await (const line of createInterface(demo.stdout.pipe(new PassThrough()))) {
    if (line.includes('?tenant=')) return new URL(line.trim());
  }
  throw new Error((await demo).stderr);
}

test('the demo fills an installation, reuses it the next time, and refuses that of another', async () => {
  const hookline = await installHookline();
  const folder = await temporaryDirectory();

  async function visit(check: (api: AdminClient, webhookIds: string[]) => Promise<void>): Promise<string[]> {
    const demo = runDemo(hookline, folder);
    const { origin: url, hash, searchParams } = await portalLinkOf(demo);
    const portal = new AdminClient({ url, key: hash.replace('#token=', '') });
    expect((await portal.get('/api/me')).data.tenant).toBe(searchParams.get('tenant'));
    const { stdout } = await runCommand(['webhooks', 'list', '--json'], { HOOKLINE_DEV_DIR: folder });
    const ids = (JSON.parse(stdout) as { id: string }[]).map(({ id }) => id);
    await check(new AdminClient({ url, key: hookline.adminKey }), ids);
    demo.kill('SIGINT');
    expect((await demo).exitCode).toBe(0);
    return ids;
  }

  const first = await visit(async (api, ids) => {
    expect(ids).toHaveLength(10);
    await eventually(async () => {
      expect((await api.get('/api/rejected-records')).data.length).toBeGreaterThanOrEqual(3);
      const dead = await api.get('/api/dead-letters', { query: { limit: 100 } });
      expect([...new Set(dead.data.map(({ dead_reason }) => dead_reason))].sort()).toEqual([
        'exhausted',
        'refused',
      ]);
    });
    const [payout] = (await api.get('/api/events', { query: { type: 'payout.paid' } })).data;
    const story = await api.get('/api/events/{id}', { path: payout!, query: { tenant: payout!.tenant } });
    expect(story.data.payload).toMatch(/"ledger_entry":\d{19},/);
  });

  const restartedAt = new Date().toISOString();
  const second = await visit(async (api) => {
    const keys = (await api.get('/api/keys')).data.filter(({ role }) => role === 'publish');
    expect(keys).toHaveLength(1);
    await eventually(async () => {
      const query = { status: 'delivered', since: restartedAt } as const;
      expect((await api.get('/api/deliveries', { query })).data).not.toEqual([]);
    });
  });
  expect(second).toEqual(first);

  expect(await runDemo(hookline, join(folder, 'another'))).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('Another Hookline has used the database'),
  });
});
