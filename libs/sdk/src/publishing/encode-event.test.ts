import { expect, test } from '@jest/globals';
import { InvalidEvent, readEvent } from '#core';
import { encodeEvent } from './encode-event.js';
import { InvalidEventError } from './errors.js';
import type { EventOf } from './event.js';

const valid = { tenant: 'acme', type: 'order.completed', data: {} };
const circle: Record<string, unknown> = {};
circle.self = circle;

function isRefusedByHookline(json: string) {
  const defaults = { id: () => 'id', publishedAt: 0, key: null, tenant: undefined, apiVersion: undefined };
  return readEvent(Buffer.from(json), defaults) instanceof InvalidEvent;
}

test('writes a bigint with every digit, and leaves text that looks like one', () => {
  const { json } = encodeEvent({ ...valid, data: { a: [2n ** 64n + 1n, -1n], b: '12n', c: '$1' } }, {});
  expect(json).toContain('"data":{"a":[18446744073709551617,-1],"b":"12n","c":"$1"}}');
});

test("an event's own fields come before the defaults", () => {
  const { json } = encodeEvent(valid, { tenant: 'other', api_version: 'v2' });
  expect(JSON.parse(json)).toMatchObject({ tenant: 'acme', api_version: 'v2' });
});

test('tenants take the place of the default tenant', () => {
  const fields = { tenants: ['a', 'b'], channels: ['eu'], tags: ['t'], deliver_at: '2026-07-01T12:00:00Z' };
  const written: unknown = JSON.parse(
    encodeEvent({ type: 'a', data: 1, ...fields }, { tenant: 'other' }).json,
  );
  expect(written).toMatchObject(fields);
  expect(written).not.toHaveProperty('tenant');
});

test.each<object>([{ created_at: 1782907200 }, { created_at: 1782907200000 }])(
  'reads the epoch in %j in the unit that Hookline would',
  (fields) => expect(encodeEvent({ ...valid, ...fields }, {}).json).toContain('"2026-07-01T12:00:00.000Z"'),
);

test.each<object>([
  { id: 'x'.repeat(255) },
  { key: '' },
  { key: 'ключ\0' },
  { data: null },
  { tenant: undefined, tenants: ['a', 'b'], channels: ['eu'], tags: ['customer:é'], deliver_at: new Date() },
  { tenants: [], channels: [], tags: [] },
  { created_at: new Date(0) },
  { created_at: '2028-02-29T12:00:00.123456+02:00' },
])('Hookline takes what is encoded from case %#', (fields) => {
  expect(isRefusedByHookline(encodeEvent({ ...valid, ...fields }, {}).json)).toBe(false);
});

test.each<object>([
  { id: '' },
  { id: 'x'.repeat(256) },
  { id: 'hookline_1' },
  { type: undefined },
  { type: 'hookline.endpoint.failing' },
  { tenant: 'acme ' },
  { api_version: 'é' },
  { key: {} },
  { created_at: '2026-07-01T12:00:00' },
  { created_at: '2026-02-30T12:00:00Z' },
  { tenants: ['a'] },
  { tenant: undefined, tenants: [] },
  { tenant: undefined, tenants: [...Array(101).keys()].map(String) },
  { tenant: undefined, tenants: [...Array(100).keys()].map(String), data: 'x'.repeat(170_000) },
  { channels: 'eu' },
  { channels: ['eu.*'] },
  { tags: ['a '] },
  { tags: [...Array(11).keys()].map(String) },
  { deliver_at: '9999-01-01T00:00:00Z' },
  { data: undefined },
  { data: 'é'.repeat(600_000) },
])('refuses case %#, as Hookline does', (fields) => {
  const event = { ...valid, ...fields } as EventOf;
  expect(() => encodeEvent(event, {})).toThrow(InvalidEventError);
  expect(isRefusedByHookline(JSON.stringify(event))).toBe(true);
});

test.each<object>([{ data: circle }, { data: { total: NaN } }, { created_at: new Date(NaN) }])(
  'refuses case %#, which JSON cannot hold',
  (fields) => expect(() => encodeEvent({ ...valid, ...fields }, {})).toThrow(InvalidEventError),
);
