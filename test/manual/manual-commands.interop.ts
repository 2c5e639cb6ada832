import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { type Certificates, issueCertificates } from '../harness/certificates.js';
import { type Cli, cliFor } from '../harness/cli.js';
import { eventually, type Hookline, startHookline, type Subscriber } from '../harness/index.js';
import { expectSuccess, startBlock } from '../harness/manual-commands.js';
import { codeBlocks, PAGES } from '../harness/manual.js';
import { startMockSvix } from '../harness/mock-svix.js';

const CLIENT_COMMAND = /(^|\| *)(curl|kcat|(npx )?hookline(?! (dev|serve)\b)) /m;

/** An exit code says nothing of what was written to Kafka, so these pages must also cause requests. */
const REQUESTS_CAUSED: Record<string, number> = { 'docs/publishing.md': 4, 'docs/retries.md': 1 };

const commandsOf = (page: string) => codeBlocks(page, 'sh').filter((block) => CLIENT_COMMAND.test(block));
// The README and the guide to versioning have tests of their own, and test/sdk/examples.test.ts runs the examples.
const pages = PAGES.filter(
  (page) => page.startsWith('docs/') && page !== 'docs/versioning.md' && commandsOf(page).length > 0,
);

let hookline: Hookline;
let certificates: Certificates;

beforeAll(async () => {
  [hookline, certificates] = await Promise.all([
    startHookline({ HOOKLINE_DEFAULT_TENANT: 'default' }),
    issueCertificates('localhost'),
  ]);
});

/** A reader's terminal, with the files and variables that the pages speak of. */
async function terminalOf({ tenant, receiver, endpoint }: Subscriber): Promise<Cli> {
  const cli = await cliFor(hookline);
  const event = (id: string) => tenant.event({ id, data: { total: 1 } });
  const webhook = {
    tenant: tenant.name,
    url: `${receiver.url}/imported`,
    events: ['*'],
    secret: 's'.repeat(32),
  };
  const files = {
    '.hookline/admin-key': hookline.adminKey,
    'paid.js': codeBlocks('docs/transforms.md', 'js')[0]!,
    'order.json': '{"total": 4200}',
    'events.jsonl': `${JSON.stringify(event('line_1'))}\n${JSON.stringify(event('line_2'))}\n`,
    'export.json': JSON.stringify({ events: [event('exported')] }),
    'webhooks.jsonl': JSON.stringify(webhook),
    'ca.pem': certificates.ca.cert,
    'client.pem': certificates.client.cert,
    'client.key': certificates.client.key,
  };
  const svix = await startMockSvix();
  svix.addEndpoint(svix.addApplication(), { url: `${receiver.url}/from-svix` });
  await mkdir(join(cli.folder, '.hookline'));
  await Promise.all(Object.entries(files).map(([name, text]) => writeFile(join(cli.folder, name), text)));
  return cli.with({
    ...hookline.settings,
    KEY: hookline.adminKey,
    BROKER: hookline.kafka.brokers,
    ID: endpoint.id,
    SVIX_URL: svix.url,
    SVIX_AUTH_TOKEN: svix.readerToken,
  });
}

test("the README's receiver verifies the README's event", async () => {
  const subscriber = await hookline.subscriber();
  const terminal = await terminalOf(subscriber);
  const [listen, publish, ...others] = commandsOf('README.md');
  expect(others).toEqual([]);

  const listener = startBlock(hookline, terminal, listen!, subscriber);
  await listener.says('Ctrl-C');
  await expectSuccess(publish!, startBlock(hookline, terminal, publish!, subscriber));

  await listener.says('verified');
  await listener.says('"order_id"');
});

test.each(pages)('the commands of %s work', async (page) => {
  // It refuses everything, so that there are dead letters to list and replay.
  const subscriber = await hookline.subscriber(400);
  const { tenant, receiver, endpoint } = subscriber;
  const terminal = await terminalOf(subscriber);
  await tenant.publish({ id: page === 'docs/transforms.md' ? 'evt_1' : 'earlier', data: { total: 1 } });
  await tenant.deadLetters(1);

  for (const block of commandsOf(page)) {
    await eventually(async () => {
      const pending = await endpoint.deliveries('pending');
      expect(pending.filter(({ hold }) => hold?.reason !== 'schedule')).toEqual([]);
    });
    const running = startBlock(hookline, terminal, block, subscriber);
    if (block.includes('--forward')) {
      await running.says('Ctrl-C');
      const id = await tenant.post({ id: 'forwarded', data: { total: 1 } });
      await running.says(id);
    } else {
      await expectSuccess(block, running);
    }
  }

  await receiver.received(1 + (REQUESTS_CAUSED[page] ?? 0));
});
