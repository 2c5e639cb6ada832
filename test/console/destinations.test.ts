import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { webhookHandler, type Webhook } from '@hookline/sdk/express';
import { beforeAll, expect, test } from '@jest/globals';
import type { Browser, Page } from 'playwright-core';
import { Gateway, KEY } from '../harness/aws/gateway.js';
import { PHONE, barriersOn, button, codeIn, link, startBrowser, visit } from '../harness/browser.js';
import {
  eventually,
  installHookline,
  issueKey,
  issuePortalToken,
  onCleanup,
  startReceiver,
  type Hookline,
  type Tenant,
} from '../harness/index.js';

const PRINCIPAL = 'arn:aws:iam::123456789012:role/sender';

let hookline: Hookline;
let browser: Browser;
let home: string;

beforeAll(async () => {
  hookline = await installHookline({
    HOOKLINE_VERIFY_URLS: 'true',
    HOOKLINE_DESTINATIONS: 'pull,s3,kafka',
    HOOKLINE_EGRESS_ADDRESSES: '203.0.113.0/28',
    HOOKLINE_AWS_PRINCIPAL: PRINCIPAL,
    HOOKLINE_AWS_ENDPOINT: (await startReceiver(500)).url.replace('/hook', ''),
  });
  const [process, started] = await Promise.all([hookline.start(), startBrowser()]);
  browser = started;
  home = `${process.url}/console/`;
});

async function portalOf(tenant: Tenant, screen: string, viewport?: typeof PHONE): Promise<Page> {
  const { key } = await issuePortalToken(hookline, tenant.name);
  return visit(browser, `${home}${screen}#token=${key}`, viewport && { viewport });
}

async function consoleAt(screen: string): Promise<Page> {
  const page = await visit(browser, `${home}${screen}`);
  await page.getByLabel('API key').fill((await issueKey(hookline, 'admin')).key);
  await button(page, 'Sign in').click();
  return page;
}

const sees = (page: Page, text: string | RegExp) => page.getByText(text).first().waitFor();
const field = (page: Page, label: string) => page.getByLabel(new RegExp(`^${label}( \\*)?$`));
const section = (page: Page, name: string) => page.getByRole('region', { name, exact: true });
const isRejected = (page: Page, label: string) =>
  field(page, label).and(page.locator('[aria-invalid=true]')).waitFor();

async function fill(page: Page, values: Record<string, string>) {
  for (const [label, value] of Object.entries(values)) await field(page, label).fill(value);
}

async function save(page: Page, name: string) {
  await section(page, name).getByRole('button', { name: 'Save' }).click();
  await section(page, name).getByText('Saved', { exact: true }).waitFor();
}

async function webhookOf({ name }: Tenant) {
  const [webhook] = (await hookline.api.pages<{ id: string }>('/api/webhooks', { tenant: name })).flat();
  return webhook!;
}

test('a customer adds a bucket from its schema, tests it, and edits it without losing its credential', async () => {
  const tenant = hookline.tenant();
  const s3 = await Gateway.start(() => ({ headers: { etag: '"1"' } }));
  const page = await portalOf(tenant, 'endpoints/new', PHONE);
  await field(page, 'Type').selectOption('Amazon S3');
  expect(await field(page, 'Type').locator('option').allInnerTexts()).toEqual([
    'HTTP',
    'Pull',
    'Amazon S3',
    'Kafka',
  ]);
  await sees(page, 's3:PutObject');
  expect(await codeIn(page, 'Principal')).toBe(PRINCIPAL);
  expect(await codeIn(page, 'Connections come from')).toBe('203.0.113.0/28');
  expect(await field(page, 'Authentication').count()).toBe(0);

  await fill(page, {
    Bucket: 'Not a bucket',
    Region: 'eu-west-1',
    'Access key ID': KEY.access_key_id,
    'Secret access key': KEY.secret_access_key,
    Endpoint: s3.url,
  });
  await button(page, 'Add endpoint').click();
  await isRejected(page, 'Bucket');
  expect(await barriersOn(page)).toEqual([]);
  await field(page, 'Bucket').fill('orders');
  await button(page, 'Add endpoint').click();
  await button(page, 'Send').click();
  await sees(page, 'The destination accepted it');

  await link(page, 'See the delivery').click();
  await sees(page, 'The destination confirmed it');
  expect(await codeIn(page, 'Attributes')).toContain('webhook-signature: v1,');
  expect(await page.getByRole('main').innerText()).not.toMatch(/HTTP|curl|POST|no answer/);

  const operator = await consoleAt(`endpoints/${(await webhookOf(tenant)).id}/settings`);
  await field(operator, 'Prefix').fill('live');
  await save(operator, 'Destination');
  expect(await section(operator, 'Requests').count()).toBe(0);
  await button(operator, 'Send test').click();
  await button(operator, 'Send').click();
  await sees(operator, 'The destination accepted it');
  expect(s3.requests.at(-1)!.url).toMatch(/^\/orders\/live\//);
});

test('a URL with a password and Ed25519 is verified, gets batches, and changes over to HMAC', async () => {
  const tenant = hookline.tenant();
  const requests: { webhook: Webhook; headers: object }[] = [];
  const receiverWith = (secret: string) =>
    webhookHandler({ secret }, (webhook, { headers }) => requests.push({ webhook, headers }));
  let receive = receiverWith('a secret of another endpoint');
  const server = createServer((request, response) => receive(request, response));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onCleanup(() => server.close().closeAllConnections());

  const page = await portalOf(tenant, 'endpoints/new');
  await field(page, 'Authentication').selectOption('Basic');
  await field(page, 'Signature').selectOption('ed25519');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
  await fill(page, { URL: url, 'User name': 'shop', Password: 'open sesame' });
  await button(page, 'Add endpoint').click();
  await sees(page, 'This URL is not verified');
  expect(await codeIn(page, 'Verifying in Node.js')).toContain('Ed25519');
  receive = receiverWith(await page.getByRole('group', { name: 'Public key' }).locator('pre').innerText());
  await button(page, 'Verify').click();
  await sees(page, 'The URL is verified');

  await link(page, 'Go to the endpoint').click();
  await link(page, 'Settings').click();
  await field(page, 'User name').fill('store');
  await save(page, 'Destination');
  await field(page, 'Send events in batches').check();
  await field(page, 'Name the charset').check();
  await fill(page, { 'Most events in a batch': '1001', 'Longest wait, in seconds': '0' });
  await page.keyboard.press('Enter');
  await isRejected(page, 'Most events in a batch');
  await field(page, 'Most events in a batch').fill('50');
  await save(page, 'Requests');
  await field(page, 'Retry schedule').fill('30 s,5m  1h');
  await save(page, 'Flow');
  expect(await webhookOf(tenant)).toMatchObject({
    retry_schedule: ['30s', '5m', '1h'],
    batch: { max_events: 50 },
  });

  await button(page, 'Rotate key').click();
  await field(page, 'Signature').selectOption('hmac');
  await button(page, 'Make a new secret').click();
  receive = receiverWith(await codeIn(page, 'New signing secret'));
  await button(page, 'Done').click();
  await sees(page, 'both the old key and the new secret');
  expect(await barriersOn(page)).toEqual([]);

  const id = await tenant.post();
  await eventually(() => expect(requests).toHaveLength(1));
  expect(requests[0]).toMatchObject({
    webhook: { id },
    headers: {
      authorization: `Basic ${btoa('store:open sesame')}`,
      'content-type': 'application/json; charset=utf-8',
      'webhook-id': expect.stringMatching(/^hookline_batch_/),
    },
  });

  await field(page, 'Type').selectOption('Pull');
  await sees(page, 'Saving removes these: authentication, batches.');
  await save(page, 'Destination');
  expect(await webhookOf(tenant)).toMatchObject({ destination: { type: 'pull' }, auth: null, batch: null });
  await field(page, 'Type').selectOption('HTTP');
  await field(page, 'URL').fill(url);
  await save(page, 'Destination');
  expect(await webhookOf(tenant)).toMatchObject({ destination: null, url });
});

test('a customer makes a pull key, sees a test fetched and acknowledged, and revokes the key', async () => {
  const tenant = hookline.tenant();
  const page = await portalOf(tenant, 'endpoints/new', PHONE);
  await field(page, 'Type').selectOption('Pull');
  await button(page, 'Add endpoint').click();
  await button(page, 'Make a pull key').click();
  await button(page, 'Make the key').click();
  const consumer = hookline.api.withKey(await page.getByRole('dialog').locator('pre').innerText());
  await button(page, 'Done').click();
  expect(await page.getByText(/signing secret/i).count()).toBe(0);
  const pathIn = async (title: string) =>
    new URL(/^curl (\S+)/.exec(await codeIn(page, title))![1]!).pathname;
  const [pull, ack] = [await pathIn('Fetch, in a loop'), await pathIn('Acknowledge what')];

  await button(page, 'Send').click();
  await sees(page, 'It waits for a consumer');
  const { data } = await consumer.call<{ data: { receipt: string }[] }>(200, 'POST', pull, { wait: 20 });
  await consumer.call(200, 'POST', ack, { receipts: data.map(({ receipt }) => receipt) });
  await sees(page, 'Your consumer fetched and acknowledged it');
  expect(await barriersOn(page)).toEqual([]);

  await button(page, 'Revoke').click();
  await page.getByRole('dialog').getByRole('button', { name: 'Revoke' }).click();
  await eventually(() => consumer.call(401, 'POST', pull, {}));

  const operator = await consoleAt('keys');
  await button(operator, 'Make a key').click();
  await field(operator, 'Role').selectOption('pull');
  await fill(operator, { Name: 'warehouse', 'Endpoint id': (await webhookOf(tenant)).id });
  await button(operator, 'Make the key').click();
  await hookline.api
    .withKey(await operator.getByRole('dialog').locator('pre').innerText())
    .call(200, 'POST', pull, {});
});
