import { describe, expect, it } from '@jest/globals';
import { eventOf, type Written } from '../../test/records.js';
import { DAY } from '../duration.js';
import { configFile } from '../sources/source.js';
import { copiesOf, differenceFromEarlier, type WebhookEvent } from './envelope.js';
import { InvalidEvent } from './invalid-event.js';

const enveloped = (fields: object, source = {}) =>
  eventOf(source, { value: { type: 'a', data: {}, ...fields } });
const reasonOf = (read: unknown) => (read instanceof InvalidEvent ? read.reason : 'accepted');
const names = (count: number) => Array.from({ length: count }, (_, index) => `n${index}`);

describe('an envelope', () => {
  it('gives its audience, sorted and without repeats, and keeps it out of the body', () => {
    const event = enveloped({
      tenants: ['shop', 'market', 'shop'],
      Channels: ['us', 'eu'],
      tags: ['customer:é', 7],
      deliverAt: '2026-07-01T12:00:00.0001Z',
    }) as WebhookEvent;
    expect(event).toMatchObject({
      channels: ['eu', 'us'],
      tags: ['7', 'customer:é'],
      deliverAt: Date.parse('2026-07-01T12:00:00.001Z'),
    });
    expect(copiesOf(event).map(({ tenant, tenants }) => tenants ?? tenant)).toEqual(['market', 'shop']);
    expect(Object.keys(JSON.parse(String(event.body)) as object)).toEqual([
      'id',
      'type',
      'created_at',
      'data',
    ]);
  });

  it.each([
    [{ tenants: ['one'], tenant: '' }, 'one'],
    [{ tenants: [], tenant: 'one' }, 'one'],
    [{ tenants: null, channels: [], tags: [] }, 'default'],
  ])('reads %j as an ordinary event', (fields, tenant) => {
    expect(enveloped(fields)).toMatchObject({
      tenant,
      tenants: undefined,
      channels: undefined,
      tags: undefined,
    });
  });

  it.each([
    [{ tenants: [] }, 'tenants must name a tenant'],
    [{ tenants: 'a,b' }, 'tenants must be a list of strings'],
    [{ tenants: ['a'], tenant: 'b' }, 'tenants cannot be given with tenant'],
    [{ tenants: ['a', null] }, 'tenants.1 must be a string'],
    [{ tenants: names(101) }, 'tenants may have at most 100 items'],
    [{ tenants: names(100), data: 'x'.repeat(170_000) }, 'over the limit of 16 MiB in all'],
    [{ channels: names(11) }, 'channels may have at most 10 items'],
    [{ channels: ['eu.*'] }, 'channels.0 must be 1 to 128 letters'],
    [{ tags: { a: 'b' } }, 'tags must be a list of strings'],
    [{ tags: ['a\0'] }, 'tags.0 must be 1 to 255 characters'],
    [{ tags: ['\ud800'] }, 'tags.0 must be 1 to 255 characters'],
    [{ deliver_at: '2026-07-01T12:00:00' }, 'has no zone'],
    [{ deliver_at: Date.now() + 91 * DAY }, 'deliver_at may be at most 90 days ahead'],
  ])('refuses case %#', (fields, reason) => {
    expect(reasonOf(enveloped(fields))).toContain(reason);
  });

  it('files a rejected record under all its tenants and tags, and never under the default tenant', () => {
    const subjectOf = (fields: object) => (enveloped(fields) as InvalidEvent).subject;
    expect(subjectOf({ tenants: ['a', {}], tenant: 'b', tags: ['t'] })).toMatchObject({
      tenants: ['a', 'b'],
      tags: ['t'],
    });
    expect(subjectOf({ tenants: [] }).tenant).toBeUndefined();
  });

  it.each([
    [{ tags: ['b', 'a'] }, undefined],
    [{ tags: ['a'] }, 'other tags'],
    [{ channels: null }, 'other channels'],
    [{ deliver_at: 1_700_000_001 }, 'another deliver_at'],
    [{ deliver_at: null }, 'another deliver_at'],
  ])('compares a repeat with %j', (changes, difference) => {
    const fields = { channels: ['eu'], tags: ['a', 'b'], deliver_at: 1_700_000_000 };
    const earlier = { ...(enveloped(fields) as WebhookEvent), deliverAt: new Date(1_700_000_000_000) };
    expect(differenceFromEarlier(enveloped({ ...fields, ...changes }) as WebhookEvent, earlier)).toBe(
      difference,
    );
  });
});

describe('a CloudEvent', () => {
  const required = { specversion: '1.0', source: 's', id: '1', type: 'a' };
  const extensions = {
    tenants: '["a,b","c"]',
    channels: 'us, eu',
    tags: 'k:v',
    deliverat: '2026-07-01T12:00:00Z',
  };
  const inHeaders = (attributes: object) =>
    Object.fromEntries(Object.entries(attributes).map(([name, text]) => [`ce_${name}`, text]));

  it.each<[string, Written]>([
    ['binary', { headers: inHeaders({ ...required, ...extensions }) }],
    ['structured', { value: { ...required, ...extensions } }],
    ['structured, with headers', { value: required, headers: inHeaders(extensions) }],
    ["a library's object", { value: { ...required, extensions } }],
  ])('gives its audience as extensions: %s', (_, written) => {
    expect(eventOf({}, written)).toMatchObject({
      tenants: ['a,b', 'c'],
      channels: ['eu', 'us'],
      tags: ['k:v'],
      deliverAt: Date.parse(extensions.deliverat),
    });
  });

  it('does not go to the default tenant if its tenants are empty', () => {
    expect(reasonOf(eventOf({}, { headers: inHeaders({ ...required, tenants: '' }) }))).toContain(
      'must name a tenant',
    );
  });
});

describe('a source', () => {
  const plain = { type: { constant: 'a' } };

  it('joins all the places of a list, and labels tags', () => {
    const source = {
      ...plain,
      tenants: ['value.market', 'value.sellers', 'value.absent'],
      channels: ['header.regions', { constant: 'all' }],
      tags: { customer: 'value.customer', order: 'value.order' },
      deliver_at: 'value.due',
    };
    const value =
      '{"tenant":"own","market":"m, inc","sellers":[9007199254740993,null],"customer":9,"order":"","due":1700000000}';
    expect(eventOf(source, { value, headers: { regions: 'eu,us' } })).toMatchObject({
      tenants: ['9007199254740993', 'm, inc'],
      channels: ['all', 'eu', 'us'],
      tags: ['customer:9'],
      deliverAt: 1_700_000_000_000,
    });
  });

  it.each<[Written, string]>([
    [{}, 'tenants is missing: there is nothing at header.to'],
    [{ headers: { to: 'a,b' } }, 'header.to could be one tenant or several'],
    [{ headers: { to: ['a', 'b'] } }, 'header.to is given twice'],
  ])('refuses %j', (written, reason) => {
    expect(reasonOf(eventOf({ ...plain, tenants: 'header.to' }, written))).toContain(reason);
  });

  it("leaves a producer's own fields of these names alone, if it places them nowhere or reads plain JSON", () => {
    const own = { tenant: 'one', tenants: 3, channels: {}, tags: 'x', deliver_at: 'noon' };
    const ordinary = { tenant: 'one', channels: undefined, tags: undefined, deliverAt: undefined };
    expect(enveloped(own, { tenants: [], channels: [], tags: [], deliver_at: [] })).toMatchObject(ordinary);
    expect(enveloped(own, { type: 'value.type', data: 'value.data' })).toMatchObject(ordinary);
  });

  it('cannot place both tenant and tenants', () => {
    const { error } = configFile.safeParse({ sources: [{ topic: 't', tenant: 'key', tenants: 'value.to' }] });
    expect(error?.issues[0]?.message).toContain('cannot be given with tenant');
  });
});
