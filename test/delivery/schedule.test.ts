import { beforeAll, expect, test } from '@jest/globals';
import { HOUR } from '#core';
import { cliFor } from '../harness/cli.js';
import { type Hookline, eventually, issueKey, issuePortalToken, startHookline } from '../harness/index.js';

let hookline: Hookline;

beforeAll(async () => {
  hookline = await startHookline();
});

const inMs = (ms: number) => new Date(Date.now() + ms).toISOString();

test('a scheduled event lets later ones of its key pass, and is sent once its time has come', async () => {
  const { tenant, receiver, endpoint } = await hookline.subscriber(200, { ordered: true });
  const distant = await tenant.post({ key: 'k', deliver_at: inMs(HOUR) });
  const plain = await tenant.post({ key: 'k' });
  const time = inMs(1000);
  const soon = await tenant.publish({ key: 'k', deliver_at: time });

  const [, second] = await receiver.received(2);

  expect(receiver.ids).toEqual([plain, soon]);
  expect(second!.receivedAt).toBeGreaterThanOrEqual(Date.parse(time));
  expect(await endpoint.delivery(distant)).toMatchObject({ status: 'pending', attempt_count: 0 });
  for (const tooLate of [plain, soon]) {
    await hookline.api.call(409, 'POST', `/api/events/${tooLate}/cancel?tenant=${tenant.name}`);
  }
});

test('the API shows the time, which a retry does not change, even of a dead delivery', async () => {
  const { tenant, endpoint } = await hookline.subscriber();
  const time = inMs(HOUR);
  const id = await tenant.post({ deliver_at: time });
  const hold = { reason: 'schedule', until: time };

  expect(await endpoint.delivery(id)).toMatchObject({ status: 'pending', next_attempt_at: time, hold });
  expect(await endpoint.retry(id)).toMatchObject({ hold });
  await endpoint.update({ active: false });
  await endpoint.reaches(id, 'dead');
  await endpoint.update({ active: true });
  expect(await endpoint.retry(id)).toMatchObject({ hold });
  await eventually(async () =>
    expect(await hookline.metric('hookline_scheduled_deliveries')).toBeGreaterThan(0),
  );
});

test("a publisher cancels one tenant's copy, twice if it likes, and a customer cannot", async () => {
  const [own, other] = [await hookline.subscriber(), await hookline.subscriber()];
  const event = { id: 'reminder', deliver_at: inMs(HOUR) };
  for (const { tenant } of [own, other]) await tenant.post({ ...event, data: {} });
  const { api } = await issueKey(hookline, 'publish', { tenant: own.tenant.name });
  const path = '/api/events/reminder/cancel';

  await (await issuePortalToken(hookline, own.tenant.name)).api.call(403, 'POST', path);
  await hookline.api.call(409, 'POST', path);
  const answer = await api.call<{ data: object }>(200, 'POST', path);

  expect(answer.data).toEqual({ ...event, tenant: own.tenant.name, cancelled_at: expect.any(String) });
  expect(await api.call(200, 'POST', path)).toEqual(answer);
  await own.tenant.post({ ...event, data: {} });
  await hookline.api.call(409, 'POST', `${own.endpoint.path}/deliveries/reminder/retry`);
  expect(await hookline.api.call(200, 'GET', `/api/events/reminder?tenant=${own.tenant.name}`)).toMatchObject(
    {
      data: {
        ...answer.data,
        deliveries: [{ status: 'cancelled', cancel_reason: 'event_cancelled', hold: null }],
      },
    },
  );
  expect(await other.endpoint.delivery('reminder')).toMatchObject({ status: 'pending' });
});

test('the command line cancels an event, and shows its times', async () => {
  const [tenant, cli] = [hookline.tenant(), await cliFor(hookline)];
  const whose = [await tenant.post({ deliver_at: inMs(HOUR) }), '--tenant', tenant.name];

  expect(await cli.text('events', 'cancel', ...whose)).toBe(`Cancelled ${whose[0]!}.\n`);
  expect(await cli.text('events', 'show', ...whose)).toMatch(/^Scheduled for +\d.*\nCancelled +\d/m);
});

test('a recovery from the start of an outage brings back what was scheduled before it', async () => {
  const { tenant, endpoint } = await hookline.subscriber(400);
  const time = inMs(HOUR);
  const scheduled = await tenant.post({ deliver_at: time });
  // A recovery also looks at the second before its `since`.
  const aSecondLater = Date.now() + 1000;
  const plain = await tenant.post();
  await endpoint.reaches(plain, 'dead');
  await eventually(() => expect(Date.now()).toBeGreaterThan(aSecondLater));
  const since = new Date().toISOString();
  await endpoint.update({ active: false });
  await endpoint.reaches(scheduled, 'dead');

  const order = { since, enable: true };
  const { data } = await hookline.api.call<{ data: object }>(202, 'POST', `${endpoint.path}/recover`, order);

  expect(await endpoint.reaches(scheduled, 'pending')).toMatchObject({ next_attempt_at: time });
  expect(data).toMatchObject({ total: 1 });
  expect(await endpoint.delivery(plain)).toMatchObject({ status: 'dead', attempt_count: 1 });
});
