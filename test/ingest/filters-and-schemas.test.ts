import { beforeAll, describe, expect, test } from '@jest/globals';
import { changeWebhook } from '../harness/change-webhook.js';
import { eventually, expectProblem, expectSigned, type Hookline, installHookline } from '../harness/index.js';

let hookline: Hookline;

// Ingest has a process of its own, which has to hear of every change.
beforeAll(async () => {
  hookline = await installHookline();
  await Promise.all([hookline.start(['api', 'delivery']), hookline.start(['ingest'])]);
});

const putType = (type: string, fields: unknown) =>
  hookline.api.call(200, 'PUT', `/api/event-types/${type}`, fields);
const needing = (field: string) => ({ schema: { type: 'object', required: [field] } });

describe('a filter', () => {
  test.concurrent('compares times as times, to the microsecond and whatever their spelling', async () => {
    const filter = { created_at: { $gte: '2026-07-01T13:00:00+02:00', $lt: '2026-07-01T12:00:00.860214Z' } };
    const { tenant, receiver, endpoint } = await hookline.subscriber();
    await changeWebhook(hookline, endpoint, { filter });
    const wanted = [
      await tenant.post({ created_at: '2026-07-01T12:00:00Z' }),
      await tenant.post({ created_at: '2026-07-01T12:00:00.860213GMT' }),
    ];
    await tenant.post({ created_at: '2026-07-01T14:00:00.860214+02:00' });
    await tenant.post({ created_at: '2026-07-01T10:59:59Z' });

    expect(await endpoint.eventIds()).toEqual(wanted);
    const bodies = (await receiver.received(2)).map(({ body }) => String(body));
    expect(bodies).toContainEqual(expect.stringContaining('"created_at":"2026-07-01T12:00:00.860213Z"'));
  });

  test.concurrent(
    'chooses among events from HTTP and Kafka, and a change applies to the next one',
    async () => {
      const { tenant, receiver, endpoint } = await hookline.subscriber();
      const wanted: string[] = [];
      const filters = [{ 'data.total': { $gte: 1000 } }, { 'data.total': { $lt: 1000 } }];
      for (const [filter, unwanted, total] of [
        [filters[0], 999, 1000],
        [filters[1], 1000, 999],
      ] as const) {
        await changeWebhook(hookline, endpoint, { filter });
        await tenant.post({ data: { total: unwanted } });
        await tenant.publish({ data: { total: unwanted } });
        wanted.push(await tenant.post({ data: { total } }), await tenant.publish({ data: { total } }));
        await endpoint.allReach(wanted, 'delivered');
      }
      await changeWebhook(hookline, endpoint, { filter: null });
      wanted.push(await tenant.publish({ data: null }));

      await endpoint.allReach(wanted, 'delivered');
      expect(await endpoint.eventIds()).toEqual(wanted);
      expect(receiver.ids.sort()).toEqual(wanted.sort());
    },
  );

  test.concurrent('that names what JavaScript also has reads the event, and blocks nothing', async () => {
    const { tenant, endpoint } = await hookline.subscriber();
    await changeWebhook(hookline, endpoint, { filter: { 'data.search.arguments': 'shoes' } });

    await tenant.publish({ data: 'text' });
    const wanted = await tenant.publish({ data: { search: { arguments: 'shoes' } } });

    await endpoint.reaches(wanted, 'delivered');
    expect(await endpoint.eventIds()).toEqual([wanted]);
  });

  test.concurrent('with code or a pattern is refused', async () => {
    const { endpoint } = await hookline.subscriber();
    for (const filter of [{ $where: 'true' }, { type: { $regex: '^order' } }]) {
      expectProblem(await hookline.api.request('PATCH', endpoint.path, { filter }), 400, 'filter');
    }
  });
});

describe('the catalogue', () => {
  test.concurrent(
    'enforces a schema over HTTP and Kafka as soon as it is put, relaxed or removed',
    async () => {
      const { tenant, endpoint } = await hookline.subscriber();
      const type = 'invoice.sent';
      const wanted: string[] = [];
      const accept = async (data: object) => {
        wanted.push(await tenant.post({ type, data }), await tenant.publish({ type, data }));
        await endpoint.allReach(wanted, 'delivered');
      };
      await accept({});

      await putType(type, needing('amount'));
      const rejected = await tenant.publish({ type, data: {} });
      expectProblem(
        await hookline.api.request('POST', '/api/events', tenant.event({ type, data: {} })),
        400,
        'data',
      );
      await accept({ amount: 1 });
      await putType(type, needing('note'));
      await accept({ note: '' });
      await hookline.api.call(204, 'DELETE', `/api/event-types/${type}`);
      await accept({});

      expect(await endpoint.eventIds()).toEqual(wanted);
      expect(
        (await hookline.api.pages('/api/rejected-records', { tenant: tenant.name })).flat(),
      ).toMatchObject([
        { event_id: rejected, reason: expect.stringContaining("required property 'amount'") },
      ]);
    },
  );

  test.concurrent('takes a repeat of an event from before its schema as a repeat', async () => {
    const { tenant, endpoint } = await hookline.subscriber();
    const event = tenant.event({ type: 'invoice.voided' });
    await tenant.post(event);
    await putType(event.type, needing('amount'));

    await tenant.post(event);
    await tenant.publish(event);
    const last = await tenant.publish();

    await eventually(async () => expect(await endpoint.eventIds()).toEqual([event.id, last]));
    expect(await hookline.api.pages('/api/rejected-records', { tenant: tenant.name })).toEqual([[]]);
  });

  test.concurrent.each([
    'http://json-schema.org/draft-07/schema#',
    'https://json-schema.org/draft/2019-09/schema',
    'https://json-schema.org/draft/2020-12/schema',
  ])('reads %s, and names the field at fault but not its value', async ($schema) => {
    const tenant = hookline.tenant();
    const type = `price.${tenant.name}`;
    const properties = { price: { multipleOf: 0.01 }, email: { format: 'email' } };
    await putType(type, { schema: { $schema, $id: 'urn:test:price', properties } });

    await tenant.post({ type, data: { price: 19.99 } });
    const refused = await hookline.api.request(
      'POST',
      '/api/events',
      tenant.event({ type, data: { email: 'private' } }),
    );

    expect(refused.body).toMatchObject({ status: 400, errors: [{ field: 'data.email' }] });
    expect(refused.text).not.toContain('private');
  });

  test.concurrent.each([
    ['schema', 'broken', { schema: { type: 'thing' } }],
    ['schema', 'broken', { schema: { $ref: 'urn:test:elsewhere' } }],
    ['schema', 'broken', { schema: { $async: true, type: 'object' } }],
    ['example', 'broken', { ...needing('amount'), example: {} }],
    ['name', 'hookline.endpoint.failing', {}],
  ])('refuses a bad %s: %s %j', async (field, type, fields) => {
    expectProblem(await hookline.api.request('PUT', `/api/event-types/${type}`, fields), 400, field);
  });

  test.concurrent('takes large amounts, 64-bit ids and patterns from other languages', async () => {
    const tenant = hookline.tenant();
    const properties = {
      total: { multipleOf: 0.01 },
      ids: { uniqueItems: true },
      sku: { pattern: '^a\\-1$' },
    };
    await putType('sale.made', { schema: { properties } });
    const post = (data: string) =>
      hookline.api.request('POST', '/api/events', tenant.rawEvent(data, { type: 'sale.made' }).json);

    const fitting = '{"total":138448154.7,"ids":[9007199254740992,9007199254740993],"sku":"a-1"}';
    expect(await post(fitting)).toMatchObject({ status: 202 });
    expectProblem(await post('{"total":138448154.705}'), 400, 'data');
  });

  test.concurrent("keeps a schema's exact numbers", async () => {
    const schema = '{ "properties": { "id": { "maximum": 9223372036854775807 } } }';
    await putType('ledger.entered', `\uFEFF{"schema": ${schema}}`);

    expect((await hookline.api.pages('/api/event-types')).flat()).toContainEqual(
      expect.objectContaining({ name: 'ledger.entered', schema_json: schema }),
    );
  });

  test.concurrent("keeps an example's exact bytes, and a test send uses them", async () => {
    const { receiver, endpoint } = await hookline.subscriber(200, { events: ['other'] });
    const example = '{ "id": 9007199254740993, "price": 1.10, "name": "caf\\u00e9 😀" }';
    await putType('refund.made', `{"example": ${example}, "description": "Money went back."}`);

    await hookline.api.call(200, 'POST', `${endpoint.path}/test`, { type: 'refund.made' });

    const [request] = receiver.requests;
    expect(String(request!.body)).toContain('"type":"refund.made"');
    expect(String(request!.body)).toContain(`"data":${example}}`);
    expectSigned(request!, endpoint.secret);
    expect((await hookline.api.pages('/api/event-types')).flat()).toContainEqual(
      expect.objectContaining({
        name: 'refund.made',
        description: 'Money went back.',
        example_json: example,
        schema: null,
        schema_json: null,
      }),
    );

    await putType('refund.made', {});
    expectProblem(
      await hookline.api.request('POST', `${endpoint.path}/test`, { type: 'refund.made' }),
      400,
      'type',
    );
  });
});
