import { beforeAll, expect, test } from '@jest/globals';
import {
  consoleConsumer,
  consoleProducer,
  expectSigned,
  type Hookline,
  shell,
  startHookline,
  type Ticket,
} from '../harness/index.js';

const STEPS_MS = [200, 400, 800];
let hookline: Hookline;

beforeAll(async () => {
  hookline = await startHookline({
    HOOKLINE_RETRY_SCHEDULE: STEPS_MS.map((step) => `${step}ms`).join(','),
    // Often enough that the sweeper would notice a ticket that was not where it should be.
    HOOKLINE_SWEEP_INTERVAL: '500ms',
  });
});

async function ticketsOn(topic: string, eventId: string, tenant: string): Promise<Ticket[]> {
  const [event] = await hookline.sql<{ seq: number }>(
    'SELECT seq::float8 FROM events WHERE tenant = $1 AND id = $2',
    [tenant, eventId],
  );
  return (await hookline.kafka.readJson<Ticket>(topic)).filter((ticket) => ticket.event === event!.seq);
}

test("a delivery passes every retry topic, dies, and is replayed once with Kafka's console tools", async () => {
  const { kafka } = hookline;
  const { tenant, receiver, endpoint } = await hookline.subscriber(500);
  const id = await tenant.publish();
  const dead = await endpoint.reaches(id, 'dead');
  expect(receiver.ids).toEqual([id, id, id, id]);

  const [row] = await hookline.sql<{ seq: number }>('SELECT seq::int FROM endpoints WHERE id = $1', [
    endpoint.id,
  ]);
  const tickets = await ticketsOn(endpoint.topic, id, tenant.name);
  expect(tickets.map((ticket) => ticket.endpoint)).toEqual(Array(4).fill(row!.seq));
  for (const [step, stepMs] of STEPS_MS.entries()) {
    const forwarded = tickets[step + 1]!;
    const waited = await ticketsOn(hookline.topic(`retry.${stepMs}ms`), id, tenant.name);
    expect(waited).toEqual([{ ...forwarded, due: expect.any(Number) }]);
    expect(forwarded.serial).toBeGreaterThan(tickets[step]!.serial);
    expect(waited[0]!.due).toBeGreaterThanOrEqual(receiver.requests[step]!.receivedAt + stepMs);
    expect(receiver.requests[step + 1]!.receivedAt).toBeGreaterThanOrEqual(waited[0]!.due!);
  }

  expect(await tenant.deadLetters(1)).toMatchObject([
    {
      webhook_id: endpoint.id,
      url: receiver.url,
      event_id: id,
      event_type: 'order.completed',
      serial: expect.any(Number),
      reason: 'exhausted',
      last_error: expect.stringContaining('500'),
      dead_lettered_at: dead.dead_lettered_at,
      attempts: Array(4).fill({ url: receiver.url, response_status: 500, duration_ms: expect.any(Number) }),
      payload: receiver.requests[0]!.body.toString(),
    },
  ]);

  receiver.answer = 200;
  const letters = await kafka.read(hookline.topic('dead-letter'));
  const consumer = await consoleConsumer(kafka.brokers, hookline.topic('dead-letter'), letters.length);
  const producer = await consoleProducer(kafka.brokers, hookline.topic('replay'));
  await shell(`${consumer} | ${producer}`);

  const delivered = await endpoint.reaches(id, 'delivered');
  await hookline.consumed(hookline.topic('replay'), endpoint.topic);
  expect(delivered.attempts.map((attempt) => attempt.response_status)).toEqual([500, 500, 500, 500, 200]);
  expect(receiver.requests).toHaveLength(5);
  expect(receiver.requests[4]!.body).toEqual(receiver.requests[0]!.body);
  expectSigned(receiver.requests[4]!, endpoint.secret);
  expect(await hookline.metric('hookline_sweeper_repairs_total')).toBe(0);
});
