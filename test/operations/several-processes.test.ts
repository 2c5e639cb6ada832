// A change is made in a process that has only the api role, and has to reach one that does all the work.
import { beforeAll, expect, test } from '@jest/globals';
import { Webhook } from 'standardwebhooks';
import { Api } from '../harness/api.js';
import {
  eventually,
  expectProblem,
  expectSigned,
  installHookline,
  issueKey,
  issuePortalToken,
  startReceiver,
  type Hookline,
} from '../harness/index.js';

let hookline: Hookline;
let other: Api;

beforeAll(async () => {
  hookline = await installHookline({ HOOKLINE_RETENTION: '2s', HOOKLINE_DEAD_RETENTION: '1d' });
  const [, worker] = await Promise.all([hookline.start(['api']), hookline.start()]);
  other = new Api(() => worker.url, hookline.adminKey);
});

test.concurrent('another process refuses a revoked key that it had accepted, and its tokens', async () => {
  const [revoked, kept] = await Promise.all([issueKey(hookline, 'admin'), issueKey(hookline, 'admin')]);
  const token = await issuePortalToken(revoked, hookline.tenant().name);
  const statuses = () =>
    Promise.all(
      [revoked, token, kept].map(
        async ({ key }) => (await other.withKey(key).request('GET', '/api/me')).status,
      ),
    );
  expect(await statuses()).toEqual([200, 200, 200]);

  await hookline.api.call(204, 'DELETE', `/api/keys/${revoked.id}`);

  await eventually(async () => expect(await statuses()).toEqual([401, 401, 200]));
});

test.concurrent("a schema's change holds in another process from the answer on", async () => {
  const { tenant, receiver } = await hookline.subscriber();
  const type = 'invoice.paid';
  const define = (schema: object | null) =>
    hookline.api.call(200, 'PUT', `/api/event-types/${type}`, { schema });
  const post = (data: object) => other.request('POST', '/api/events', tenant.event({ type, data }));

  await define({ required: ['total'] });
  expectProblem(await post({ amount: 1 }), 400, 'data');
  expect((await post({ total: 1 })).status).toBe(202);

  await define({ required: ['amount'] });
  expect((await post({ amount: 1 })).status).toBe(202);
  expectProblem(await post({ total: 1 }), 400, 'data');

  await define({ required: ['currency'] });
  await tenant.publish({ type, data: { amount: 1 } });
  expect(await hookline.rejected(hookline.source, 1)).toMatchObject([
    { reason: expect.stringContaining('currency') },
  ]);

  await define(null);
  const unchecked = await tenant.publish({ type, data: {} });
  await receiver.received(3);
  expect(receiver.ids).toContain(unchecked);
});

test.concurrent('an old secret stops signing when its time comes, and is then removed', async () => {
  const { tenant, receiver, endpoint } = await hookline.subscriber();
  const stored = async () =>
    (await hookline.sql('SELECT secret, next_secret FROM endpoints WHERE id = $1', [endpoint.id]))[0]!;
  const { secret: old } = await stored();
  const stage = `${endpoint.path}/secret/stage`;
  const { data } = await hookline.api.call<{ data: { secret: string } }>(200, 'POST', stage, { overlap: 2 });

  await eventually(async () => expect(await stored()).toMatchObject({ next_secret: null }));
  expect((await stored()).secret).not.toEqual(old);
  await tenant.post();
  await receiver.received(1);

  const request = receiver.requests[0]!;
  expectSigned(request, data.secret);
  expect(() => new Webhook(endpoint.secret).verify(request.body, request.headers)).toThrow('No matching');
  expect(await endpoint.read()).toMatchObject({ staged_secret: null });
});

test.concurrent('a delivery that retention removes before its event is told as expired', async () => {
  const { tenant, receiver, endpoint } = await hookline.subscriber();
  // Its dead letter keeps the event for longer.
  const refusing = await tenant.subscribe((await startReceiver(422)).url);
  const id = await tenant.post();
  await receiver.received(1);

  await eventually(async () => {
    expect(await hookline.api.call(200, 'GET', `/api/events/${id}?tenant=${tenant.name}`)).toMatchObject({
      data: {
        deliveries: [{ webhook_id: refusing.id, status: 'dead' }],
        not_sent: [{ webhook_id: endpoint.id, reason: 'expired' }],
      },
    });
  });
});
