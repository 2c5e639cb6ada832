import { expect, test } from '@jest/globals';
import {
  eventually,
  expectProblem,
  Gate,
  type Hookline,
  installHookline,
  startHookline,
  startOwnKafka,
  startOwnPostgres,
} from '../harness/index.js';

async function expectRecovered(hookline: Hookline): Promise<void> {
  await eventually(async () => {
    for (const process of hookline.processes) {
      expect(await process.readiness()).toEqual({ httpStatus: 200, status: 'ready', problems: [] });
    }
    expect(await hookline.sql(`SELECT * FROM deliveries WHERE status <> 'delivered'`)).toEqual([]);
  });
}

test.concurrent(
  'with Kafka down, HTTP ingest still accepts, and everything arrives once it is back',
  async () => {
    const kafka = await startOwnKafka();
    const hookline = await installHookline(
      { HOOKLINE_SWEEP_INTERVAL: '1s' },
      { brokers: kafka.brokers.join() },
    );
    const [api, workers] = await Promise.all([
      hookline.start(['api']),
      hookline.start(['ingest', 'delivery', 'retry']),
    ]);
    const { tenant, receiver, endpoint } = await hookline.subscriber();
    const ids = [await tenant.publish()];
    await endpoint.allReach(ids, 'delivered');

    await kafka.stopBroker(0);

    ids.push(await tenant.post());
    const problems = expect.arrayContaining([expect.stringContaining('Kafka is unavailable')]);
    expect(await api.readiness()).toEqual({ httpStatus: 200, status: 'degraded', problems });
    expect(await workers.readiness()).toEqual({ httpStatus: 503, status: 'unready', problems });
    for (let n = 0; n < 20; n++) ids.push(await tenant.post());
    expect(await endpoint.eventIds()).toEqual(ids);

    await kafka.startBroker(0);

    ids.push(await tenant.publish());
    await endpoint.allReach(ids, 'delivered');
    // A failed write stays among a process's problems for a minute, unless a later one succeeds.
    await eventually(async () => {
      ids.push(await tenant.post());
      expect(await api.readiness()).toMatchObject({ status: 'ready' });
    });
    await expectRecovered(hookline);
    expect(receiver.ids.sort()).toEqual(ids.sort());
  },
);

test.concurrent(
  'with Postgres down, HTTP ingest answers 503 and Kafka ingest waits, and both recover',
  async () => {
    const postgres = await startOwnPostgres();
    const hookline = await startHookline({ HOOKLINE_SWEEP_INTERVAL: '1s' }, { databaseUrl: postgres.url });
    const gate = new Gate(500);
    const { tenant, receiver, endpoint } = await hookline.subscriber(gate.answer);
    const inFlight = await tenant.publish();
    await receiver.received(1);
    await hookline.consumed(hookline.source);

    await postgres.stop();
    gate.open();
    receiver.answer = 200;

    const waiting = await tenant.publishMany(20);
    const event = tenant.event();
    const refusal = await hookline.api.request('POST', '/api/events', event);
    expectProblem(refusal, 503);
    expect(Number(refusal.headers.get('retry-after'))).toBeGreaterThan(0);
    const [process] = hookline.processes;
    expect(await process!.readiness()).toEqual({
      httpStatus: 503,
      status: 'unready',
      problems: expect.arrayContaining([expect.stringContaining('Postgres is unavailable')]),
    });
    expect((await fetch(`${process!.url}/health/live`)).status).toBe(200);
    await eventually(() => expect(process!.log.join('\n')).toContain('could not store attempts'));
    expect(await hookline.kafka.lag(hookline.topic('ingest'), hookline.source)).toBe(20);

    await postgres.start();

    await eventually(() => hookline.api.call(202, 'POST', '/api/events', event));
    await endpoint.allReach([inFlight, ...waiting, event.id], 'delivered');
    await expectRecovered(hookline);
    expect(receiver.ids.sort()).toEqual([inFlight, inFlight, ...waiting, event.id].sort());
    const { attempts } = await endpoint.delivery(inFlight);
    expect(attempts.map((attempt) => attempt.response_status)).toEqual([500, 200]);
  },
);
