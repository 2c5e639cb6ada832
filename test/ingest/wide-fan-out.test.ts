import { beforeAll, expect, test } from '@jest/globals';
import {
  type Hookline,
  type Receiver,
  type Tenant,
  eventually,
  keysInTurn,
  startHookline,
  startReceiver,
} from '../harness/index.js';
import { jobIsDone, startJob } from '../harness/jobs.js';

/** More than one event may be fanned out to as it is stored, and more than one step reads. */
const WEBHOOKS = 220;

let hookline: Hookline;
let tenant: Tenant;
let crowd: Receiver;

beforeAll(async () => {
  hookline = await startHookline();
  tenant = hookline.tenant();
  crowd = await startReceiver();
  const rows = Array.from({ length: WEBHOOKS }, (_, n) => ({
    tenant: tenant.name,
    url: `${crowd.url}?n=${n}`,
    events: ['wide'],
    secret: `whsec_${'A'.repeat(32)}`,
  }));
  for (const webhooks of [rows.slice(0, 200), rows.slice(200)]) {
    await hookline.api.call(200, 'POST', '/api/webhooks/import', { webhooks });
  }
  await hookline.sql(`CREATE TABLE stall ();
    CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
      IF EXISTS (TABLE stall) AND EXISTS (SELECT FROM pending_fan_outs WHERE event_seq = NEW.event_seq) THEN RAISE disk_full; END IF;
      RETURN NEW;
    END $$;
    CREATE TRIGGER stall BEFORE INSERT ON open_deliveries FOR EACH ROW EXECUTE FUNCTION stall()`);
});

/** Pending events get no deliveries until `during` has ended. It then waits until none is pending. */
async function whileStalled<Result>(during: () => Promise<Result>): Promise<Result> {
  await hookline.sql('INSERT INTO stall DEFAULT VALUES');
  const result = await during().finally(() => hookline.sql('DELETE FROM stall'));
  await eventually(async () => expect(await hookline.sql('TABLE pending_fan_outs')).toEqual([]));
  return result;
}

async function storyOf(id: string) {
  interface Story {
    matching: boolean;
    deliveries: { webhook_id: string }[];
    not_sent: { reason: string }[];
  }
  const path = `/api/events/${id}?tenant=${tenant.name}`;
  return (await hookline.api.call<{ data: Story }>(200, 'GET', path)).data;
}

test('a wide event is stored at once, holds up no other tenant, and says that it is being matched', async () => {
  const other = await hookline.subscriber();
  const event = tenant.event({ type: 'wide' });

  await whileStalled(async () => {
    await hookline.kafka.publish(hookline.source, [JSON.stringify(event)]);
    await other.tenant.publish();
    await other.receiver.received(1);
    await hookline.api.call(202, 'POST', '/api/events', event);
    await hookline.api.call(409, 'POST', '/api/events', { ...event, data: 'other' });
    expect(await storyOf(event.id)).toMatchObject({ matching: true, deliveries: [], not_sent: [] });
    expect(await hookline.metric('hookline_matching_events')).toBe(1);
  });

  await crowd.received(WEBHOOKS);
  const { matching, deliveries } = await storyOf(event.id);
  expect([matching, deliveries.length, crowd.requests.length]).toEqual([false, WEBHOOKS, WEBHOOKS]);
});

test('a pending event is matched as of its acceptance, and neither erasure nor recovery is misled', async () => {
  const [changing, late] = await Promise.all([startReceiver(), startReceiver()]);
  const changed = await tenant.subscribe(changing.url, { events: ['wide'] });
  const deleted = await tenant.subscribe(crowd.url, { events: ['wide'] });
  const since = new Date().toISOString();

  const { kept, erased, job } = await whileStalled(async () => {
    const [kept, erased] = [await tenant.post({ type: 'wide' }), await tenant.post({ type: 'wide' })];
    await hookline.api.call(204, 'DELETE', `/api/events/${erased}?tenant=${tenant.name}`);
    await hookline.api.call(200, 'PATCH', changed.path, { events: ['other'], format: { body: 'data' } });
    await deleted.delete();
    const created = await tenant.subscribe(late.url, { events: ['wide'] });
    return { kept, erased, job: await startJob(hookline, `${created.path}/recover`, { since }) };
  });

  expect(JSON.parse(String((await changing.received(1))[0]!.body))).toMatchObject({ id: kept });
  expect(await jobIsDone(hookline, job)).toMatchObject({ total: 1, done: 1 });
  expect((await late.received(1)).map(({ id }) => id)).toEqual([kept]);
  expect(await storyOf(erased)).toMatchObject({ matching: false, deliveries: [] });
  await eventually(async () => {
    const { deliveries } = await storyOf(kept);
    expect(deliveries.find(({ webhook_id }) => webhook_id === deleted.id)).toMatchObject({
      status: 'cancelled',
    });
  });
});

test("a record that is checked on another thread keeps its tenant's order, and the position passes it", async () => {
  const schema = { type: 'object', required: ['n'] };
  await hookline.api.request('PUT', '/api/event-types/large', { schema });
  const [own, other] = [await hookline.subscriber(200, { ordered: true }), await hookline.subscriber()];
  const text = 'x'.repeat(300_000);
  const events = [
    own.tenant.event({ type: 'large', key: 'a', data: { n: 1, text } }),
    own.tenant.event({ type: 'large', key: 'a', data: { text } }),
    own.tenant.event({ key: 'a' }),
    other.tenant.event(),
  ];

  await hookline.kafka.publish(
    hookline.source,
    events.map((event) => JSON.stringify(event)),
  );

  expect((await own.receiver.received(2)).map(({ id }) => id)).toEqual([events[0]!.id, events[2]!.id]);
  await other.receiver.received(1);
  expect(await hookline.rejected(hookline.source, 1)).toHaveLength(1);
  const [{ stored } = {}] = await hookline.sql(
    'SELECT sum(next_offset)::int AS stored FROM source_positions',
  );
  expect(stored).toBe((await hookline.kafka.read(hookline.source)).length);
});

test("a key's cheap events do not overtake its pending ones, across a crash and two processes", async () => {
  const receiver = await startReceiver();
  await tenant.subscribe(receiver.url, { ordered: true });
  const events = keysInTurn(12, 2).map((key, n) => ({
    ...tenant.event({ type: n % 5 === 0 ? 'wide' : 'narrow', key }),
    key,
  }));

  await whileStalled(async () => {
    await hookline.api.call(202, 'POST', '/api/events', events.slice(0, 4));
    // The second key has no pending event yet.
    expect((await receiver.received(2)).map(({ id }) => id)).toEqual([events[1]!.id, events[3]!.id]);
    await eventually(async () =>
      expect(await hookline.sql('SELECT FROM open_deliveries WHERE order_key IS NOT NULL')).toEqual([]),
    );
    await hookline.kill();
    await Promise.all([hookline.start(['api']), hookline.start(['api'])]);
    for (const event of events.slice(4)) await hookline.api.call(202, 'POST', '/api/events', event);
  });

  const lines = await hookline.sql<{ key: string; ids: string[] }>(
    `SELECT convert_from(key, 'UTF8') AS key, array_agg(id::text ORDER BY order_place) AS ids
     FROM open_deliveries JOIN events ON seq = event_seq WHERE order_key IS NOT NULL GROUP BY 1 ORDER BY 1`,
  );
  const idsOf = (...places: number[]) => places.map((place) => events[place]!.id);
  expect(lines).toEqual([
    { key: 'key-0', ids: idsOf(0, 2, 4, 6, 8, 10) },
    { key: 'key-1', ids: idsOf(5, 7, 9, 11) },
  ]);
  expect((await storyOf(events[10]!.id)).deliveries.length).toBeGreaterThan(WEBHOOKS);
});
