// What every destination must do. Each one's test file gives it a counterpart.
import { describe, expect, test } from '@jest/globals';
import { Webhook } from 'standardwebhooks';
import { eventually, type Hookline } from '../harness/index.js';
import type { WebhookFields } from '../harness/tenant.js';

/** Short waits, and enough steps to outlast a counterpart's restart. */
export const CONTRACT_SETTINGS = {
  HOOKLINE_RETRY_SCHEDULE: ['200ms', '200ms', ...Array<string>(60).fill('500ms')].join(),
  HOOKLINE_PROBE_INTERVAL: '500ms',
};

export interface Received {
  id: string;
  body: string;
  /** The `webhook-*` attributes, where each event travels with its own. */
  attributes?: Record<string, string>;
  /** The group or partition key, where the service has one. */
  key?: string | null;
}

export type Fields = WebhookFields & { url?: string };
type Undo = () => unknown;

/** A new queue, bucket or receiver, for one test. */
export interface Place {
  fields: Fields;
  /** All that it has accepted so far, oldest first. */
  received(): Promise<Received[]>;
  /** Makes it ask for fewer messages. */
  throttle?(): Undo | Promise<Undo>;
  /** Makes it turn down each message, as being at fault. */
  refuse?(): Undo | Promise<Undo>;
  /** Makes it unreachable, and ends its connections. */
  stop(): Undo | Promise<Undo>;
  /** `fields`, with a credential that it does not accept. */
  wrongCredentials?: Fields;
  /** An event of this size is too large for it. */
  tooLargeBytes?: number;
}

type OptionalCase = 'throttled' | 'refused' | 'wrong credentials' | 'too large';

interface Counterpart {
  /** Started with `CONTRACT_SETTINGS`. */
  hookline(): Hookline;
  open(options: { ordered: boolean }): Promise<Place>;
  /** The cases that the service cannot give rise to, each with the reason. */
  lacks?: Partial<Record<OptionalCase, string>>;
}

export function describeContract(name: string, counterpart: Counterpart): void {
  async function subscribe(ordered = false, choose = (place: Place) => place.fields) {
    const place = await counterpart.open({ ordered });
    const tenant = counterpart.hookline().tenant();
    const { url, ...fields } = choose(place);
    const endpoint = await tenant.subscribe(url, { ordered, ...fields });
    const idsThere = async () => (await place.received()).map(({ id }) => id);
    const arrive = (ids: string[]) =>
      eventually(async () => expect((await idsThere()).sort()).toEqual([...ids].sort()));
    const firstFailure = (id: string) =>
      eventually(async () => {
        const [attempt] = (await endpoint.delivery(id)).attempts;
        expect(attempt?.diagnosis).toBeTruthy();
        return attempt!;
      });
    return { place, tenant, endpoint, idsThere, arrive, firstFailure };
  }

  function unlessLacking(feature: OptionalCase, title: string, run: () => Promise<void>) {
    if (!counterpart.lacks?.[feature]) test(`${feature}: ${title}`, run);
  }

  describe(name, () => {
    test('delivered: each event arrives once, with its bytes, type, key and signature', async () => {
      const { place, tenant, endpoint, arrive } = await subscribe();
      const data = '{"total":9007199254740993,"price":10.10,"note":"naïve 💳"}';
      const exact = tenant.rawEvent(data, { key: 'order-7' });
      await counterpart.hookline().api.call(202, 'POST', '/api/events', exact.json);
      const ids = [exact.id, ...(await tenant.publishMany(25))];

      await arrive(ids);
      await endpoint.allReach(ids, 'delivered');
      const received = await place.received();
      expect(received).toHaveLength(ids.length);
      const first = received.find(({ id }) => id === exact.id)!;
      expect(first.body).toContain(`"data":${data}}`);
      if (first.key !== undefined) expect(first.key).toBe('order-7');
      for (const { id, body, attributes } of received) {
        expect(JSON.parse(body)).toMatchObject({ id, type: 'order.completed' });
        if (attributes) expect(new Webhook(endpoint.secret).verify(body, attributes)).toMatchObject({ id });
      }
    });

    unlessLacking('throttled', 'it waits, and is then delivered', async () => {
      const { place, tenant, endpoint, arrive, firstFailure } = await subscribe();
      const undo = await place.throttle!();
      const id = await tenant.post();
      await firstFailure(id);
      await eventually(async () => expect((await endpoint.delivery(id)).hold?.reason).toBe('retry_after'));
      await undo();
      await arrive([id]);
      await endpoint.reaches(id, 'delivered', 2);
    });

    unlessLacking('refused', 'it is a dead letter at once, which can be replayed', async () => {
      const { place, tenant, endpoint, idsThere, arrive } = await subscribe();
      const undo = await place.refuse!();
      const id = await tenant.post();
      expect(await endpoint.reaches(id, 'dead')).toMatchObject({ dead_reason: 'refused', attempt_count: 1 });
      expect(await tenant.deadLetters(1)).toMatchObject([{ event_id: id }]);
      await undo();
      expect(await idsThere()).toEqual([]);
      await endpoint.retry(id);
      await arrive([id]);
    });

    unlessLacking('wrong credentials', 'the diagnosis says so, and it goes once they are right', async () => {
      const { place, tenant, endpoint, idsThere, arrive, firstFailure } = await subscribe(
        false,
        ({ wrongCredentials }) => wrongCredentials!,
      );
      const id = await tenant.post();
      const { diagnosis } = await firstFailure(id);
      expect(`${diagnosis!.summary} ${diagnosis!.advice}`).toMatch(/credential/i);
      expect(await idsThere()).toEqual([]);
      await endpoint.update(place.fields);
      if ((await endpoint.delivery(id)).status === 'dead') await endpoint.retry(id);
      await arrive([id]);
    });

    test('down and back: nothing is lost', async () => {
      const { place, tenant, endpoint, idsThere, firstFailure } = await subscribe();
      const before = await tenant.post();
      await eventually(async () => expect(await idsThere()).toEqual([before]));
      await endpoint.reaches(before, 'delivered');
      const undo = await place.stop();
      const ids = [await tenant.post(), await tenant.post()];
      await firstFailure(ids[0]!);
      await undo();
      await eventually(async () => expect(new Set(await idsThere())).toEqual(new Set([before, ...ids])));
      await endpoint.allReach(ids, 'delivered');
    });

    unlessLacking('too large', 'it is a dead letter that says so, and the others arrive', async () => {
      const { place, tenant, endpoint, arrive } = await subscribe();
      const events = [tenant.event(), tenant.eventOfSize(place.tooLargeBytes!), tenant.event()];
      await counterpart.hookline().api.call(202, 'POST', '/api/events', events);
      const dead = await endpoint.reaches(events[1]!.id, 'dead');
      expect(dead.dead_reason).toBe('refused');
      expect(dead.diagnosis!.summary).toMatch(/too large|larger than/i);
      await arrive([events[0]!.id, events[2]!.id]);
    });

    test("in order: each key's events arrive as they were accepted, through an outage", async () => {
      const { place, tenant, endpoint, idsThere, firstFailure } = await subscribe(true);
      const undo = await place.stop();
      const events = Array.from({ length: 18 }, (_, n) => tenant.event({ key: `key-${n % 3}` }));
      await counterpart.hookline().api.call(202, 'POST', '/api/events', events);
      await firstFailure(events[0]!.id);
      await undo();
      await eventually(async () => expect(new Set(await idsThere()).size).toBe(events.length));
      await endpoint.allReach(
        events.map(({ id }) => id),
        'delivered',
      );

      const arrived = [...new Set(await idsThere())];
      for (const key of ['key-0', 'key-1', 'key-2']) {
        const wanted = events.filter((event) => event.key === key).map(({ id }) => id);
        expect(arrived.filter((id) => wanted.includes(id))).toEqual(wanted);
      }
    });

    test('replayed: one that is sent again arrives again, with the same bytes', async () => {
      const { place, tenant, endpoint, arrive } = await subscribe();
      const id = await tenant.post();
      await arrive([id]);
      await endpoint.reaches(id, 'delivered');
      await endpoint.retry(id);
      await arrive([id, id]);
      const [first, second] = await place.received();
      expect(second!.body).toBe(first!.body);
    });
  });
}
