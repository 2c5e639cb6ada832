import { createRequire } from 'node:module';
import { expect, test } from '@jest/globals';
import { expectSigned, startHookline, startReceiver } from '../harness/index.js';

const definitions = createRequire(import.meta.url)('@octokit/webhooks-examples') as {
  name: string;
  examples: { action?: string }[];
}[];

const payloads = definitions.flatMap(({ name, examples }) =>
  examples.map((example) => ({
    type: example.action ? `${name}.${example.action}` : name,
    // Indented, so that any re-encoding on the way shows.
    data: JSON.stringify(example, null, 2),
  })),
);

const subscriptions = [
  { events: ['*'], wanted: /^/ },
  { events: ['pull_request.*', 'issues.*'], wanted: /^(pull_request|issues)\./ },
  {
    events: ['push', 'issues.opened', 'release.published'],
    wanted: /^(push|issues\.opened|release\.published)$/,
  },
];

test('real GitHub payloads reach the endpoints that subscribe to them, byte for byte and signed', async () => {
  expect(payloads).toHaveLength(329);
  const hookline = await startHookline({}, { sourcePartitions: 3 });
  const tenant = hookline.tenant();
  const subscribers = await Promise.all(
    subscriptions.map(async ({ events, wanted }) => {
      const receiver = await startReceiver();
      return { wanted, receiver, endpoint: await tenant.subscribe(receiver.url, { events }) };
    }),
  );

  const events = payloads.map(({ type, data }) => ({ type, data, ...tenant.rawEvent(data, { type }) }));
  // A few at a time, to stay under the broker's limit for a batch.
  for (let start = 0; start < events.length; start += 20) {
    await hookline.kafka.publish(
      hookline.source,
      events.slice(start, start + 20).map((event) => event.json),
    );
  }
  await hookline.consumed(hookline.source, ...subscribers.map(({ endpoint }) => endpoint.topic));

  for (const { wanted, receiver, endpoint } of subscribers) {
    const expected = events.filter((event) => wanted.test(event.type));
    const ids = expected.map((event) => event.id);
    expect(ids.length).toBeGreaterThan(10);
    await endpoint.allReach(ids, 'delivered');
    expect(receiver.ids.sort()).toEqual(ids.sort());

    for (const { id, type, data } of expected) {
      const request = receiver.requests.find((candidate) => candidate.id === id)!;
      const body = request.body.toString();
      const { created_at } = JSON.parse(body) as { created_at: string };
      expect(body).toBe(`{"id":"${id}","type":"${type}","created_at":"${created_at}","data":${data}}`);
      expectSigned(request, endpoint.secret);
    }
  }
});
