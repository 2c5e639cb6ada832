import { beforeAll, expect, test } from '@jest/globals';
import { eventually, expectProblem, type Hookline, installHookline } from '../harness/index.js';
import { framed, type MockRegistry, startRegistry } from '../harness/schema-registry.js';

const JSON_SCHEMA = { schemaType: 'JSON', schema: '{}' };

let hookline: Hookline;
let registry: MockRegistry;
let encoded: string;

beforeAll(async () => {
  registry = await startRegistry();
  hookline = await installHookline({ HOOKLINE_SCHEMA_REGISTRY_URL: registry.url });
  encoded = hookline.sourceNamed('encoded');
  hookline.settings.HOOKLINE_SOURCE_TOPICS = `${hookline.source},${encoded}`;
  await hookline.kafka.createTopic(encoded);
  await hookline.start();
});

const readiness = () => hookline.processes.at(-1)!.readiness();

function waitsBecause(why: string): Promise<void> {
  const problems = [expect.stringMatching(`^${encoded} waits for a schema. The schema registry ${why}`)];
  return eventually(async () =>
    expect(await readiness()).toEqual({ httpStatus: 200, status: 'degraded', problems }),
  );
}

test('while the registry is down, its topic waits in order, through a restart, and others go on', async () => {
  const { tenant, receiver, endpoint } = await hookline.subscriber(200, { ordered: true });
  const schemaId = registry.register('orders', JSON_SCHEMA);
  const waiting: string[] = [];
  const outages: [MockRegistry['outage'], string][] = [
    [undefined, 'does not answer: ECONNREFUSED'],
    [[500, { error_code: 50001 }], 'answered 500'],
    [[401, { error_code: 401 }], 'answered 401'],
    [[404, '<h1>Not Found</h1>'], 'answered 404'],
    [[200, '<h1>Sign in</h1>'], 'answered 200'],
  ];

  await registry.close();
  for (const [outage, why] of outages) {
    if (outage && !registry.outage) await registry.listen();
    registry.outage = outage;
    // The second needs no schema, and must not overtake the first.
    for (const encode of [(json: string) => framed(schemaId, json), String]) {
      const event = tenant.event();
      await hookline.kafka.publish(encoded, [{ key: 'one', value: encode(JSON.stringify(event)) }]);
      waiting.push(event.id);
    }
    await waitsBecause(why);
  }
  const elsewhere = await tenant.publish();
  await endpoint.reaches(elsewhere, 'delivered');

  registry.outage = 'silence';
  const asked = registry.requests;
  await eventually(() => expect(registry.requests).toBeGreaterThan(asked));
  await hookline.stop();
  registry.outage = [503, ''];
  await hookline.start();
  await waitsBecause('answered 503');
  registry.outage = undefined;

  await endpoint.allReach(waiting, 'delivered');
  expect(receiver.ids).toEqual([elsewhere, ...waiting]);
  expect(await hookline.api.pages('/api/rejected-records')).toEqual([[]]);
  expect(await readiness()).toMatchObject({ status: 'ready' });
});

test('an unknown or impossible schema id blocks nothing, and its record can be reprocessed', async () => {
  const { tenant, endpoint } = await hookline.subscriber();
  const event = tenant.event();
  const values = [777, 2 ** 32 - 1].map((id) => ({ value: framed(id, JSON.stringify(event)) }));

  await hookline.kafka.publish(encoded, values);
  await endpoint.reaches(await tenant.publish({}, encoded), 'delivered');

  const rejected = (await hookline.api.pages<{ id: string; reason: string }>('/api/rejected-records')).flat();
  expect(rejected.map(({ reason }) => reason)).toEqual(
    [2 ** 32 - 1, 777].map((id) => `the record names schema ${id}, which the registry does not have`),
  );
  const reprocess = () => hookline.api.request('POST', `/api/rejected-records/${rejected[1]!.id}/reprocess`);
  expectProblem(await reprocess(), 422);
  registry.outage = [500, ''];
  expectProblem(await reprocess(), 503);

  registry.outage = undefined;
  registry.register('late', JSON_SCHEMA, 777);
  expect(await reprocess()).toMatchObject({ status: 200 });
  await endpoint.reaches(event.id, 'delivered');
});
