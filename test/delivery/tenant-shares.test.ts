import { verify } from '@hookline/sdk/verify';
import { beforeAll, expect, test } from '@jest/globals';
import { claimDeadLetters, claimNoticesToPublish } from '#store';
import { Gate, type Hookline, startHookline, startReceiver } from '../harness/index.js';

let hookline: Hookline;

beforeAll(async () => {
  hookline = await startHookline({ HOOKLINE_TIMEOUT: '2m' });
});

test('a large event reaches 140 webhooks that turn from quick to hanging, and holds up no other tenant', async () => {
  const tenant = hookline.tenant();
  const receiver = await startReceiver();
  const secrets: string[] = [];
  for (let n = 0; n < 140; n++) {
    const format = n % 2 ? { id_field: 'event_id' } : null;
    secrets.push((await tenant.subscribe(`${receiver.url}?${n}`, { format })).secret);
  }
  const other = await hookline.subscriber();
  await tenant.post();
  await receiver.received(140);
  const gate = new Gate();
  receiver.answer = gate.answer;

  const id = await tenant.post(tenant.eventOfSize(1_000_000));

  const large = (await receiver.received(280)).slice(140);
  await other.endpoint.reaches(await other.tenant.publish(), 'delivered');
  gate.open();
  for (const request of large.slice(-10)) {
    const n = Number(request.path.split('?')[1]);
    expect(verify({ ...request, secret: secrets[n]! }).event).toMatchObject({
      [n % 2 ? 'event_id' : 'id']: id,
    });
  }
  expect(new Set(large.map(({ path }) => path)).size).toBe(140);
});

test("one tenant's many dead letters and notices do not go ahead of another's", async () => {
  const [loud, quiet] = [await hookline.subscriber(400), await hookline.subscriber(400)];
  await loud.endpoint.allReach(await loud.tenant.publishMany(600), 'dead');
  await quiet.endpoint.reaches(await quiet.tenant.post(), 'dead');
  await hookline.stop();
  await hookline.sql(`UPDATE finished_deliveries SET dead_letter_due_at = finished_at WHERE status = 'dead'`);
  for (const [{ endpoint }, count] of [
    [loud, 100],
    [quiet, 1],
  ] as const) {
    await hookline.sql(
      `INSERT INTO notices (endpoint_seq, kind, stage, due_at)
       SELECT seq, 'failing', 'event', now() FROM endpoints, generate_series(1, $2) WHERE id = $1`,
      [endpoint.id, count],
    );
  }
  const db = { query: hookline.sql.bind(hookline) } as Parameters<typeof claimDeadLetters>[0];

  const [letters, notices] = [await claimDeadLetters(db, 500), await claimNoticesToPublish(db)];

  expect([letters.length, notices.length]).toEqual([500, 50]);
  expect(letters.map(({ letter }) => letter.tenant)).toContain(quiet.tenant.name);
  expect(notices.map(({ tenant }) => tenant)).toContain(quiet.tenant.name);
});
