import { beforeAll, expect, test } from '@jest/globals';
import {
  eventually,
  expectSigned,
  Gate,
  type Hookline,
  startHookline,
  type Subscriber,
} from '../harness/index.js';

let hookline: Hookline;

// With no way to load a delivery, only the shortcut can send one, and no ticket can be found stale.
beforeAll(async () => {
  hookline = await startHookline();
  const [loader] = await hookline.sql<{ name: string }>(
    `SELECT proname AS name FROM pg_proc WHERE proname LIKE 'load_deliveries%'`,
  );
  await hookline.sql(`DROP FUNCTION ${loader!.name}`);
});

async function expectTickets({ endpoint }: Subscriber, count: number): Promise<void> {
  await eventually(async () => expect(await hookline.kafka.endOffsets(endpoint.topic)).toEqual([count]));
}

test('a fresh delivery is sent once from memory, in its own shape, and its ticket is still written and committed', async () => {
  const subscriber = await hookline.subscriber();
  const { tenant, receiver, endpoint } = subscriber;
  const bare = await hookline.subscriber(200, { format: 'svix' });
  const ids = [];
  for (let n = 0; n < 20; n++) {
    ids.push(await (n % 2 ? tenant.post() : tenant.publish()));
    await receiver.received(n + 1);
  }
  await bare.tenant.post({ data: { a: 1 } });

  expect(String((await bare.receiver.received(1))[0]!.body)).toBe('{"a":1}');
  await endpoint.allReach(ids, 'delivered');
  await expectTickets(subscriber, ids.length);
  await hookline.consumed(hookline.source, endpoint.topic);
  expect(receiver.ids).toEqual(ids);
  for (const request of await receiver.received(ids.length)) expectSigned(request, endpoint.secret);
});

test('its ticket, and that of a repeat, cause no second request while the first is in flight', async () => {
  const gate = new Gate();
  const subscriber = await hookline.subscriber(gate.answer);
  const { tenant, receiver, endpoint } = subscriber;
  const event = { id: 'once', data: {} };
  await tenant.post(event);
  await tenant.post(event);
  await expectTickets(subscriber, 2);
  // The consumer reads in order, so it has taken both once a later event's ticket is committed.
  const witness = await hookline.subscriber();
  await witness.tenant.post();
  await expectTickets(witness, 1);
  await hookline.consumed(witness.endpoint.topic);
  gate.open();

  await endpoint.reaches(event.id, 'delivered');
  await hookline.consumed(endpoint.topic);
  expect(receiver.ids).toEqual([event.id]);
});
