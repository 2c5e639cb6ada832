import { beforeAll, expect, test } from '@jest/globals';
import {
  eventually,
  expectProblem,
  type Hookline,
  installHookline,
  inTurn,
  startReceiver,
} from '../harness/index.js';

const PATH = '/api/rejected-records';
const DEFAULT_TENANT = 'the-default';
let hookline: Hookline;

// The API has a setting that ingest lacks, as it would after a restart with that setting.
beforeAll(async () => {
  hookline = await installHookline();
  await Promise.all([
    hookline.start(['api'], { HOOKLINE_DEFAULT_TENANT: DEFAULT_TENANT }),
    hookline.start(['ingest', 'delivery', 'retry']),
  ]);
});

async function list(query: Record<string, string>) {
  return (await hookline.api.pages<{ id: string; reason: string }>(PATH, query)).flat();
}

/** Waits for the one record that is rejected for this reason, and gives its path. */
function rejectedFor(reason: string, query: Record<string, string> = {}): Promise<string> {
  return eventually(async () => {
    const records = (await list(query)).filter((record) => record.reason.includes(reason));
    expect(records).toHaveLength(1);
    return `${PATH}/${records[0]!.id}`;
  });
}

test.concurrent(
  'a rejected record shows its bytes and reason, stays if it is still bad, and can be erased',
  async () => {
    await hookline.kafka.publish(hookline.source, [
      { key: 'k', value: Buffer.from([0xff, 0xfe]), headers: { origin: 'billing' } },
    ]);
    const path = await rejectedFor('not valid UTF-8', { topic: hookline.source });

    expect(await hookline.api.call(200, 'GET', path)).toMatchObject({
      data: {
        topic: hookline.source,
        partition: 0,
        tenant: null,
        key_base64: btoa('k'),
        value_base64: '//4=',
        headers: [{ name: 'origin', value_base64: btoa('billing') }],
      },
    });

    expectProblem(await hookline.api.request('POST', `${path}/reprocess`), 422);
    await hookline.api.call(204, 'DELETE', path);
    expectProblem(await hookline.api.request('GET', path), 404);
  },
);

test.concurrent('a record is accepted once its schema is relaxed, and only once', async () => {
  const { tenant, receiver, endpoint } = await hookline.subscriber();
  await hookline.api.call(200, 'PUT', '/api/event-types/strict', { schema: { required: ['amount'] } });
  const { json } = tenant.rawEvent('{"price": 1.10}', { type: 'strict', id: undefined });
  await hookline.kafka.publish(hookline.source, [json]);
  const path = await rejectedFor("'amount'", { tenant: tenant.name });
  expectProblem(await hookline.api.request('POST', `${path}/reprocess`), 422, 'data');

  await hookline.api.call(200, 'PUT', '/api/event-types/strict', {});
  const answers = await Promise.all(
    [1, 2].map(() => hookline.api.request<{ data: { event_id: string } }>('POST', `${path}/reprocess`)),
  );

  const id = answers.find(({ status }) => status === 200)!.body.data.event_id;
  await endpoint.reaches(id, 'delivered');
  expect(await endpoint.eventIds()).toEqual([id]);
  expect(String(receiver.requests[0]!.body)).toContain('"data":{"price": 1.10}');
  expect(await list({ tenant: tenant.name })).toEqual([]);
});

test.concurrent('a record with no tenant goes to the default tenant once that is set', async () => {
  const endpoint = await hookline.tenant(DEFAULT_TENANT).subscribe((await startReceiver()).url);
  await hookline.api.call(200, 'PUT', '/api/event-types/picky', { schema: { type: 'string' } });
  await hookline.kafka.publish(hookline.source, ['{"id": "orphan", "type": "picky", "data": 1}']);
  const path = await rejectedFor('HOOKLINE_DEFAULT_TENANT is not set');

  expectProblem(await hookline.api.request('POST', `${path}/reprocess`), 422, 'data');
  expect(await rejectedFor('must be string', { tenant: DEFAULT_TENANT })).toBe(path);

  await hookline.api.call(204, 'DELETE', '/api/event-types/picky');
  await hookline.api.call(200, 'POST', `${path}/reprocess`);
  await endpoint.reaches('orphan', 'delivered');
});

test.concurrent(
  'a replay line that was rejected for a disabled webhook replays once it is enabled',
  async () => {
    const { tenant, endpoint } = await hookline.subscriber(inTurn(400, 200));
    const id = await tenant.post();
    const [letter] = await tenant.deadLetters(1);
    await endpoint.update({ active: false });
    await hookline.kafka.publish(hookline.topic('replay'), [letter!.line, 'no letter']);
    const path = await rejectedFor('the webhook is disabled', { tenant: tenant.name });
    for (const stillBad of [path, await rejectedFor('not a dead letter')]) {
      expectProblem(await hookline.api.request('POST', `${stillBad}/reprocess`), 422);
    }

    await endpoint.update({ active: true });

    expect(await hookline.api.call(200, 'POST', `${path}/reprocess`)).toEqual({ data: { event_id: id } });
    expect(await endpoint.reaches(id, 'delivered')).toMatchObject({ attempt_count: 2 });
  },
);

test.concurrent('a record is not read as an envelope by a process that lacks its source', async () => {
  await hookline.kafka.publish(hookline.source, ['{"id": "stray", "tenant": "stray"}']);
  const path = await rejectedFor('is required', { tenant: 'stray' });
  await hookline.sql(`UPDATE rejected_records SET topic = 'unnamed' WHERE tenant = 'stray'`);

  const answer = await hookline.api.request('POST', `${path}/reprocess`);

  expect(answer).toMatchObject({ status: 422, text: expect.stringContaining('no source of this process') });
});
