import { afterAll, beforeAll, expect, test } from '@jest/globals';
import fc from 'fast-check';
import type { DataSource, EntityManager } from 'typeorm';
import type { Outcome, Ticket } from '#core';
import { createDatabase, type TemporaryDatabase } from '#local-stack';
import { openDatabase, prepareDatabase, recordAttempts, replayDeliveries, storeEvents } from '#store';
import { eventually } from '../../../test/harness/eventually.js';

let temporary: TemporaryDatabase;
let database: DataSource;
let made = 0;

beforeAll(async () => {
  temporary = await createDatabase(process.env.TEST_DATABASE_URL!);
  await prepareDatabase(temporary.url, [Buffer.from('key')]);
  database = await openDatabase(temporary.url);
});

afterAll(async () => {
  await database.destroy();
  await temporary.drop();
});

/** A new ordered endpoint, and what ingest, delivery and replay do to it. */
async function orderedEndpoint() {
  const db = database.manager;
  const name = `name-${++made}`;
  const [{ seq }] = await db.query<[{ seq: number }]>(
    `INSERT INTO endpoints (id, tenant, url, events, secret, active, retry_client_errors, max_concurrency, ordered, paused)
     VALUES ($1, $1, '', '{*}', '', true, false, 32, true, false) RETURNING seq`,
    [name],
  );
  return {
    accept(events: { id: string; key: string }[], manager: EntityManager = db) {
      const rows = events.map(({ id, key }) => ({
        event: {
          tenant: name,
          id,
          type: 't',
          key: Buffer.from(key),
          body: Buffer.from('{}'),
          publishedAt: 0,
        },
        endpoints: [],
        ordered: [seq],
      }));
      return storeEvents(manager, {
        events: rows,
        positions: [],
        shapes: {},
        revision: 0,
        checksRevision: false,
        now: Date.now(),
      });
    },
    record(ticket: Ticket, outcome: Outcome, manager: EntityManager = db) {
      const attempt = { url: '', startedAt: ++made, durationMs: 1, result: { kind: 'delivered' } } as const;
      return recordAttempts(manager, [{ ticket, attempt, outcome, isOrdered: true }]);
    },
    replay: (eventId: string) => replayDeliveries(db, [{ webhookId: name, eventId }]),
    running: () =>
      db.query<(Ticket & { id: string })[]>(
        `SELECT id, endpoint_seq AS endpoint, event_seq AS event, serial, 2 AS bytes
         FROM deliveries JOIN events ON seq = event_seq WHERE endpoint_seq = $1 AND isfinite(due_at) ORDER BY id`,
        [seq],
      ),
  };
}

const outcomes = fc.constantFrom<Outcome>(
  { status: 'delivered' },
  { status: 'dead', reason: 'refused' },
  { status: 'retrying', stepsUsed: 1, dueAt: 1, tier: null },
  { status: 'waiting' },
);
const steps = fc.array(
  fc.oneof(
    // Few ids, so that some are repeats. An id's first letter is its key.
    fc.record({
      accept: fc.array(
        fc.tuple(fc.constantFrom('a', 'b', 'c'), fc.nat(9)).map((id) => id.join('')),
        { maxLength: 4 },
      ),
    }),
    { weight: 2, arbitrary: fc.record({ pick: fc.nat(), outcome: outcomes, twice: fc.boolean() }) },
    fc.record({ replay: fc.nat() }),
  ),
  { maxLength: 30, size: 'max' },
);

test('only the first open delivery of each key may run, through repeats, retries, deaths and replays', async () => {
  await fc.assert(
    fc.asyncProperty(steps, async (steps) => {
      const endpoint = await orderedEndpoint();
      const known: string[] = [];
      let open: string[] = [];

      for (const step of steps) {
        if ('accept' in step) {
          await endpoint.accept(step.accept.map((id) => ({ id, key: id[0]! })));
          const fresh = [...new Set(step.accept)].filter((id) => !known.includes(id));
          known.push(...fresh);
          open.push(...fresh);
        } else if ('replay' in step && known.length > 0) {
          const id = known[step.replay % known.length]!;
          await endpoint.replay(id);
          if (!open.includes(id)) open.push(id);
        } else if ('pick' in step && open.length > 0) {
          const running = await endpoint.running();
          const ticket = running[step.pick % running.length]!;
          await endpoint.record(ticket, step.outcome);
          if (step.twice) await endpoint.record(ticket, step.outcome);
          if (['delivered', 'dead'].includes(step.outcome.status)) {
            open = open.filter((id) => id !== ticket.id);
          }
        }
        const heads = ['a', 'b', 'c'].flatMap((key) => open.find((id) => id.startsWith(key)) ?? []);
        expect((await endpoint.running()).map(({ id }) => id)).toEqual(heads);
      }
    }),
    { seed: 1, numRuns: 40 },
  );
});

test('an event that is accepted while the one before it finishes is never left blocked', async () => {
  const endpoint = await orderedEndpoint();
  await endpoint.accept([{ id: '0', key: 'k' }]);

  for (let n = 1; n <= 200; n++) {
    const [head] = await endpoint.running();
    expect(head?.id).toBe(String(n - 1));
    await Promise.all([
      endpoint.record(head!, { status: 'delivered' }),
      endpoint.accept([{ id: String(n), key: 'k' }]),
    ]);
  }
});

/** Starts `second` while the transaction of `first` is open, and commits that once `second` waits for its lock. */
async function afterWaitingFor<Result>(
  first: (transaction: EntityManager) => Promise<unknown>,
  second: () => Promise<Result>,
) {
  const { waiting } = await database.transaction(async (transaction) => {
    await first(transaction);
    const waiting = second();
    await eventually(async () => {
      const locks = await database.query<unknown[]>(
        `SELECT FROM pg_locks JOIN pg_database ON oid = database
         WHERE datname = current_database() AND locktype = 'advisory' AND NOT granted`,
      );
      expect(locks).toHaveLength(1);
    });
    return { waiting };
  });
  return waiting;
}

test('a write that has waited for the lock on order sees what was written meanwhile', async () => {
  const endpoint = await orderedEndpoint();
  const delivered = { status: 'delivered' } as const;
  await endpoint.accept([{ id: '0', key: 'k' }]);

  const [first] = await endpoint.running();
  const stored = await afterWaitingFor(
    (transaction) => endpoint.record(first!, delivered, transaction),
    () => endpoint.accept([{ id: '1', key: 'k' }]),
  );
  const [second] = await endpoint.running();
  expect(second?.id).toBe('1');
  expect(stored).toMatchObject({ tickets: [{ event: second!.event, serial: 0, bytes: 2 }] });

  const released = await afterWaitingFor(
    (transaction) => endpoint.accept([{ id: '2', key: 'k' }], transaction),
    () => endpoint.record(second!, delivered),
  );
  const [third] = await endpoint.running();
  expect(third?.id).toBe('2');
  expect(released).toEqual([{ endpoint: third!.endpoint, event: third!.event, serial: 0, bytes: 2 }]);
});
