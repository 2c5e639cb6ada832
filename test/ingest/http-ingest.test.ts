import { beforeAll, expect, test } from '@jest/globals';
import { expectProblem, type Hookline, startHookline, startReceiver } from '../harness/index.js';

const MIB = 1024 * 1024;
let hookline: Hookline;

beforeAll(async () => {
  hookline = await startHookline();
});

function post(event: unknown) {
  return hookline.api.request<{ data: { id: string } }>('POST', '/api/events', event);
}

test('an event is stored with its deliveries before the 202, and then sent', async () => {
  const { tenant, receiver, endpoint } = await hookline.subscriber();
  const event = tenant.event();

  expect(await post(event)).toMatchObject({ status: 202, body: { data: { id: event.id } } });

  expect(await endpoint.eventIds()).toEqual([event.id]);
  expect(await receiver.received(1)).toMatchObject([{ id: event.id }]);
});

test('event_id is accepted for id, and an event with neither gets a new id', async () => {
  const { tenant, endpoint } = await hookline.subscriber();
  const event = tenant.event({ id: undefined });

  const responses = [await post({ ...event, event_id: 'aliased' }), await post(event), await post(event)];

  const ids = responses.map((response) => response.body.data.id);
  expect(ids).toEqual(['aliased', expect.stringMatching(/^evt_/), expect.stringMatching(/^evt_/)]);
  expect(await endpoint.eventIds()).toEqual(ids);
});

test('a repeat is accepted and changes nothing, also when the copies arrive together', async () => {
  const { tenant, receiver, endpoint } = await hookline.subscriber();
  const event = tenant.event();

  const together = await Promise.all(Array.from({ length: 10 }, () => post(event)));
  await endpoint.reaches(event.id, 'delivered');
  const later = await post(event);

  expect([...together, later]).toMatchObject(
    Array(11).fill({ status: 202, body: { data: { id: event.id } } }),
  );
  await hookline.consumed(endpoint.topic);
  expect(receiver.ids).toEqual([event.id]);
});

test('the same id with another type or data is a conflict, but not in another tenant', async () => {
  const event = hookline.tenant().event();
  await post(event);

  expectProblem(await post({ ...event, data: 'other' }), 409);
  expectProblem(await post({ ...event, type: 'order.other' }), 409);
  expect(await post({ ...event, data: 'other', tenant: hookline.tenant().name })).toMatchObject({
    status: 202,
  });
});

test.each([
  ['tenant', 'is missing', undefined],
  ['type', 'is missing', undefined],
  ['data', 'is missing', undefined],
  ['id', 'is too long', 'x'.repeat(256)],
  ['type', 'is too long', 'x'.repeat(256)],
  ['tenant', 'is too long', 'x'.repeat(256)],
  ['id', 'holds a line break', 'evt\r\nx-injected: 1'],
  ['type', 'is not ASCII', 'commande.payée'],
  ['tenant', 'holds a NUL', 'ac\0me'],
  ['tenant', 'is empty', ''],
])('an event whose %s %s is refused, and the field is named', async (field, _fault, value) => {
  expectProblem(await post({ ...hookline.tenant().event(), [field]: value }), 400, field);
});

test.each(['{oops', '[{},', 'null', ''])('the body %s is refused', async (body) => {
  expectProblem(await post(body), 400);
});

test('an id, type and tenant of 255 characters are accepted, and the delivery can be looked up', async () => {
  const tenant = hookline.tenant('t'.repeat(255));
  const endpoint = await tenant.subscribe((await startReceiver()).url);

  const id = await tenant.post({ id: 'a/b?c#%'.padEnd(255, 'x'), type: 'y'.repeat(255) });

  expect(await endpoint.reaches(id, 'delivered')).toMatchObject({
    event_id: id,
    event_type: 'y'.repeat(255),
  });
});

test('an event of 1 MiB is delivered, and one byte more is refused', async () => {
  const { tenant, receiver } = await hookline.subscriber();
  const largest = tenant.eventOfSize(MIB);

  expectProblem(await post(tenant.eventOfSize(MIB + 1)), 413);
  expect(await post(largest)).toMatchObject({ status: 202 });

  const [request] = await receiver.received(1);
  expect(request!.body.includes(`"data":${JSON.stringify(largest.data)}`)).toBe(true);
});

test('a default tenant is given to webhooks and events that name none, and only to those', async () => {
  const single = await startHookline({ HOOKLINE_DEFAULT_TENANT: 'only' });
  const receiver = await startReceiver();
  const webhook = await single.api.call(201, 'POST', '/api/webhooks', { url: receiver.url, events: ['*'] });
  expect(webhook).toMatchObject({ data: { tenant: 'only' } });

  const other = single.tenant();
  await other.post({ id: 'named' });
  await other.post({ id: 'http', tenant: undefined });
  await other.publish({ id: 'kafka', tenant: undefined });

  await receiver.received(2);
  expect(receiver.ids.sort()).toEqual(['http', 'kafka']);
});
