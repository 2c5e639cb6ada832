import { describe, expect, it } from '@jest/globals';
import { eventOf, read, readBothWays, rejected, wrapped, type Written } from '../../test/records.js';

const event = { type: 'paid', data: 1 };

describe('an envelope', () => {
  it.each([
    {
      eventId: 'e1',
      tenantId: 'acme',
      eventType: 'paid',
      apiVersion: 'v2',
      createdAt: 1782907200,
      key: 'k',
      data: 1,
    },
    { Id: 'e1', Tenant: 'acme', Type: 'paid', ApiVersion: 'v2', CreatedAt: 1782907200, Key: 'k', Data: 1 },
    {
      'event-id': 'e1',
      TENANT_ID: 'acme',
      event_type: 'paid',
      'api-version': 'v2',
      CREATED_AT: 1782907200,
      KEY: 'k',
      DATA: 1,
    },
  ])('is read in the spelling %j', (value) => {
    expect(readBothWays({ value })).toEqual({
      ...{ id: 'e1', tenant: 'acme', type: 'paid', api_version: 'v2', key: 'k', data: '1' },
      created_at: '2026-07-01T12:00:00.000Z',
    });
  });

  it("leaves a producer's own field alone when the documented name is there", () => {
    const value = { ...event, id: 'e1', eventId: 'concert', tenant: 'acme', tenant_id: 17, eventType: {} };
    expect(readBothWays({ value })).toMatchObject({ id: 'e1', tenant: 'acme', type: 'paid' });
  });

  it.each<[object, string]>([
    [{ eventId: 'a', ID: 'b' }, 'ID differs from eventId'],
    [{ eventId: ' ' }, 'eventId must be'],
    [{ eventId: 'hookline_1' }, 'eventId starts as only'],
    [{ createdAt: 'soon' }, 'createdAt must be'],
  ])('with %j is refused in its own words', (fields, reason) => {
    expect(readBothWays({ value: { ...event, ...fields } })).toEqual(rejected(reason));
  });
});

describe('the tenant', () => {
  it.each<Written>([
    { value: { ...event, tenant: null, tenantId: 'acme' } },
    { value: { ...event, tenantId: 'acme', tenant_id: 'acme' } },
    { value: event, headers: { tenant: 'acme' } },
    { value: event, headers: { 'X-Tenant-ID': 'acme' } },
    { value: event, headers: { tenantId: '"acme"' } },
    { value: { ...event, tenant: 'acme' }, headers: { tenant: '"acme"' } },
    { value: event, headers: { 'ce-tenantid': 'acme' } },
    { value: event, headers: { tenant: ['acme', 'acme'] } },
    { value: { ...event, tenant: 'acme' }, headers: { tenant: '' } },
  ])('is found in %j', (written) => {
    expect(readBothWays(written)).toMatchObject({ tenant: 'acme' });
    expect(read({ type: 'topic' }, written)).toMatchObject({ tenant: 'acme' });
    expect(read({ format: 'debezium-outbox' }, written)).toMatchObject({ tenant: 'acme' });
  });

  it.each<[Written, string]>([
    [{ value: { ...event, tenantId: 'a', tenant_id: 'b' } }, 'tenant_id differs from'],
    [{ value: { ...event, tenant: 'a' }, headers: { tenant: 'b' } }, 'header.tenant differs from'],
    [{ value: event, headers: { tenant: ['a', 'b'] } }, 'header.tenant is given twice'],
    [{ value: '{"type":"t","data":1,"tenantId":"a","tenantId":null}' }, 'tenantId is given twice'],
    [{ value: event, headers: { tenant: '' } }, 'header.tenant must be'],
    [{ value: { ...event, tenantId: '' } }, 'tenantId must be'],
    [{ value: { ...event, tenantId: { id: 'a' } } }, 'tenantId must be a string'],
    [{ value: { ...event, tenantId: false } }, 'tenantId must be a string'],
  ])('in %j is refused, and the record is not filed under the default one', (written, reason) => {
    expect(readBothWays(written)).toEqual(rejected(reason));
    for (const source of [{}, { type: 'topic' }, { format: 'debezium-outbox' }]) {
      expect(eventOf(source, written)).toMatchObject({
        ...{ reason: expect.stringContaining(reason) },
        subject: { tenant: undefined },
      });
    }
  });

  it("is the header's when the value's own `tenant` is an object", () => {
    const written = { value: { tenant: { name: 'Acme' } }, headers: { tenant: 'acme' } };
    expect(read({ type: 'topic' }, written)).toMatchObject({ tenant: 'acme' });
  });

  it('is found in the payload that Kafka Connect wraps with its schema', () => {
    expect(read({ type: 'topic' }, { value: wrapped({ tenant_id: 'acme' }) })).toMatchObject({
      tenant: 'acme',
    });
  });

  it('is refused in a placed header that names two, where any other field takes the last', () => {
    const headers = { shop: ['a', 'b'] };
    expect(read({ type: 'topic', tenant: 'header.shop' }, { headers })).toEqual(rejected('is given twice'));
    expect(read({ type: 'header.shop' }, { headers })).toMatchObject({ type: 'b' });
  });
});

it('a time keeps every digit, as an attribute or as an epoch in nanoseconds', () => {
  const headers = { 'ce-specversion': '1.0', 'ce-source': '/', 'ce-id': '1', 'ce-type': 'paid' };
  expect(readBothWays({ headers: { ...headers, 'ce-time': '2026-07-01T12:00:00.860213GMT' } })).toMatchObject(
    {
      created_at: '2026-07-01T12:00:00.860213Z',
    },
  );
  expect(readBothWays({ value: '{"type":"paid","data":1,"createdAt":1782907200123456789}' })).toMatchObject({
    created_at: '2026-07-01T12:00:00.123456789Z',
  });
});
