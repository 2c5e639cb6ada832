import { beforeAll, expect, test } from '@jest/globals';
import { diagnose } from '../harness/connecting.js';
import {
  type Endpoint,
  eventually,
  expectSigned,
  type Hookline,
  issuePortalToken,
  startHookline,
} from '../harness/index.js';

let hookline: Hookline;

beforeAll(async () => {
  // With one short step, a fault that used the schedule would soon end in a dead letter.
  hookline = await startHookline({ HOOKLINE_RETRY_SCHEDULE: '100ms' });
});

/** Damages a column of a paused webhook, and resumes it so that every process reads it again. */
async function damage(endpoint: Endpoint, column: string): Promise<void> {
  await endpoint.update({ paused: true });
  await hookline.sql(
    `UPDATE endpoints SET ${column} = ${column} || '\\x00'::bytea WHERE id = '${endpoint.id}'`,
  );
}

async function waitsUnsent(endpoint: Endpoint, id: string) {
  await eventually(async () => expect((await endpoint.delivery(id)).last_error).toContain('decrypted'));
  expect(await endpoint.delivery(id)).toMatchObject({
    status: 'pending',
    attempts: [],
    hold: { reason: 'own_fault' },
    diagnosis: { summary: 'The request could not be signed, so nothing was sent.' },
  });
}

const check = async () => (await diagnose(hookline.settings))['postgres.own_faults'];
const faults = () => hookline.metric('hookline_own_faults_total');

test('deliveries wait out a secret that cannot be decrypted, blame nobody, and go once there is a new one', async () => {
  const { tenant, receiver, endpoint } = await hookline.subscriber(200, {
    paused: true,
    headers: { 'X-Key': 'kept' },
  });
  await damage(endpoint, 'secret');
  await endpoint.update({ active: false });
  await endpoint.update({ active: true, description: 'Billing' });
  const id = await tenant.post();
  await endpoint.update({ paused: false });

  await waitsUnsent(endpoint, id);
  await eventually(async () => expect(await faults()).toBeGreaterThanOrEqual(2));
  await waitsUnsent(endpoint, id);
  expect(await endpoint.read()).toMatchObject({ active: true, failing_since: null, breaker: 'closed' });
  expect(await hookline.metric('hookline_attempts_total', { result: 'retrying' })).toBe(0);
  expect(await check()).toMatchObject({ status: 'failed', detail: expect.stringContaining(endpoint.id) });
  const advice =
    "could not decrypt a webhook's secrets, so its deliveries wait: check HOOKLINE_ENCRYPTION_KEY, or give the webhook a new secret";
  expect(hookline.logged(advice)).toEqual([expect.stringContaining(endpoint.id)]);
  expect((await endpoint.ping()).attempt).toMatchObject({ failure: 'blocked', response_status: null });

  const { data } = await hookline.api.call<{ data: { secret: string } }>(
    200,
    'POST',
    `${endpoint.path}/secret/stage`,
  );

  expect((await endpoint.reaches(id, 'delivered')).attempts).toHaveLength(1);
  expect(receiver.requests).toHaveLength(1);
  expectSigned(receiver.requests[0]!, data.secret);
  expect(receiver.requests[0]!.headers['x-key']).toBe('kept');
  expect(await check()).toMatchObject({ status: 'ok' });
});

test('headers that cannot be decrypted are neither dropped nor taken to another origin, and can be replaced', async () => {
  const { tenant, receiver, endpoint } = await hookline.subscriber(200, {
    paused: true,
    headers: { 'X-Key': 'old' },
  });
  await damage(endpoint, 'headers');
  const id = await tenant.post();
  await endpoint.update({ ...(await endpoint.read()), paused: false });
  await waitsUnsent(endpoint, id);

  const { api } = await issuePortalToken(hookline, tenant.name);
  const moved = await api.request('PATCH', endpoint.path, {
    url: receiver.url.replace('127.0.0.1', 'localhost'),
  });
  expect(moved).toMatchObject({ status: 400, text: expect.stringContaining('must be given again') });

  await endpoint.update({ headers: { 'X-Key': 'new' } });
  await endpoint.reaches(id, 'delivered');
  expect(receiver.requests.map(({ headers }) => headers['x-key'])).toEqual(['new']);
  expectSigned(receiver.requests[0]!, endpoint.secret);
});
