import { expect, it } from '@jest/globals';
import { eventOf, read, rejected, wrapped, type Written } from '../../test/records.js';

const outbox = (written: Written, fields = {}) => read({ format: 'debezium-outbox', ...fields }, written);
const payload = { order: 1, tenant: 'acme' };
const type = 'order.created';

it.each<Written>([
  { value: { payload, type } },
  { value: { type, payload } },
  { value: wrapped({ payload, type }) },
  { value: { payload: JSON.stringify(payload), type, region: 'eu' } },
  { value: { payload, event_type: type, aggregate_id: '7' } },
  { value: { payload, eventType: type, region: 'eu' } },
  { value: { payload, type }, headers: { type } },
  { value: { payload, tenantId: 'acme' }, headers: { eventType: type } },
])('the envelope %j gives its payload', (written) => {
  expect(outbox(written)).toMatchObject({ type, tenant: 'acme', data: JSON.stringify(payload) });
});

it.each([
  { order: 1, payload: { a: 1 } },
  { payload: { a: 1 }, order: 1 },
  { order: 1, payload: '{"a":1}' },
  { payload: { a: 1 } },
  { payload: { a: 1 }, type: 'card' },
  { payload: { a: 1 }, id: 7 },
  { tenant: 'acme', payload: { a: 1 } },
])('the payload %j stays whole, bare or in an envelope', (own) => {
  const data = JSON.stringify(own);
  const headers = { id: 'row', type };
  for (const value of [own, JSON.stringify(data), { payload: own, type }]) {
    expect(outbox({ value, headers })).toMatchObject({ type, data });
  }
});

it('a value that could be either is rejected, until the source says where its data is', () => {
  const value = { payload: { a: 1 }, type: 'card', amount: 5 };
  expect(outbox({ value })).toEqual(rejected('say which with data: value.payload or data: value'));
  expect(outbox({ value }, { data: 'value.payload' })).toMatchObject({ type: 'card', data: '{"a":1}' });
  expect(outbox({ value }, { data: 'value' })).toMatchObject({ type: 'order', data: JSON.stringify(value) });
});

it.each<[Written, string]>([
  [{ value: { payload, region: 'eu' }, headers: { type } }, 'value.payload.tenant may be the tenant'],
  [{ value: { payload, type, tenant: 'other' } }, 'value.payload.tenant differs from value.tenant'],
  [{ value: payload, headers: { tenant: 'other' } }, 'header.tenant differs from value.tenant'],
])('%j is rejected, since its tenant is in doubt', (written, reason) => {
  expect(outbox(written)).toEqual(rejected(reason));
});

it('a value that could be either is not filed under the default tenant', () => {
  const value = { payload, type, amount: 5 };
  expect(eventOf({ format: 'debezium-outbox' }, { value })).toMatchObject({ subject: { tenant: undefined } });
});

it('a header that respells `id` gives the id, if nothing else does', () => {
  expect(outbox({ value: payload, headers: { eventId: 'e1' } })).toMatchObject({ id: 'e1' });
  expect(outbox({ value: payload, headers: { id: 'row', eventId: 'e1' } })).toMatchObject({ id: 'row' });
});
