import { expect } from '@jest/globals';
import { Ordering } from 'svix-2';
import {
  PAID,
  type Uses,
  arrivalOf,
  expectError,
  idsOf,
  subscriber,
  unique,
  verifiedPayload,
} from './use.js';

const secretOf = (letter: string) => `whsec_${Buffer.alloc(24, letter).toString('base64')}`;

export const CONFIGURATION: Uses = {
  'applications are made, found, listed, changed and deleted': async ({ application }) => {
    const fields = { name: 'Acme', uid: unique('acme'), throttleRate: 20, metadata: { plan: 'pro' } };
    const idempotencyKey = unique('key');
    const made = await application.create(fields);
    const other = await application.create({ name: 'Other' }, { idempotencyKey });

    expect(made).toMatchObject(fields);
    expect(await application.get(fields.uid)).toEqual(made);
    expect(await application.getOrCreate({ ...fields, name: 'Ignored' })).toEqual(made);
    expect(await application.create({ name: 'Other' }, { idempotencyKey })).toEqual(other);
    await expectError(application.create(fields), 409, { code: 'conflict' });
    await expectError(application.create({ name: '' }), 422, { detail: [{ loc: ['body', 'name'] }] });

    const page = { order: Ordering.Descending, limit: 1 };
    const first = await application.list(page);
    expect(first).toMatchObject({ data: [other], done: false });
    expect(idsOf(await application.list({ ...page, iterator: first.iterator }))).toEqual([made.id]);

    expect(await application.patch(made.id, { name: 'Ltd' })).toMatchObject({ ...fields, name: 'Ltd' });
    expect((await application.upsert(made.id, { name: 'Bare' })).metadata).toEqual({});
    await application.delete(made.id);
    await expectError(application.get(made.id), 404, { code: 'not_found' });
  },

  'event types are made, listed, changed, archived and expunged': async ({ eventType }) => {
    const name = unique('account');
    const fields = { name, description: 'Opened', schemas: { 1: { type: 'object', required: ['id'] } } };
    const listed = async (includeArchived: boolean) =>
      (await eventType.list({ includeArchived, withContent: true })).data.filter(
        (type) => type.name === name,
      );

    expect(await eventType.create(fields)).toMatchObject({ ...fields, archived: false, deprecated: false });
    await expectError(eventType.create(fields), 409);
    expect(await listed(false)).toMatchObject([fields]);
    expect(await eventType.patch(name, { deprecated: true })).toMatchObject({ ...fields, deprecated: true });
    expect(await eventType.upsert(name, { description: 'New' })).toMatchObject({
      description: 'New',
      deprecated: false,
    });

    await eventType.delete(name);
    expect(await eventType.get(name)).toMatchObject({ archived: true });
    expect([await listed(false), await listed(true)]).toMatchObject([[], [{ name }]]);
    await eventType.delete(name, { expunge: true });
    await expectError(eventType.get(name), 404);
  },

  'endpoints are made, found, listed, changed and deleted': async (svix) => {
    const { app, endpoint: first, receiver } = await subscriber(svix);
    const { name } = await svix.eventType.create({ name: unique('order'), description: '' });
    const url = `${receiver.url}/orders`;
    const fields = {
      url,
      uid: 'orders',
      description: 'Orders',
      eventTypes: [name],
      channels: ['eu'],
      throttleRate: 50,
      metadata: { team: 'shop' },
    };

    const made = await svix.endpoint.create(app, fields);

    expect(made).toMatchObject({ ...fields, disabled: false });
    expect(await svix.endpoint.get(app, 'orders')).toEqual(made);
    expect(idsOf(await svix.endpoint.list(app))).toEqual([made.id, first]);
    expect(await svix.endpoint.list(app, { order: Ordering.Ascending, limit: 1 })).toMatchObject({
      data: [{ id: first }],
      done: false,
    });
    await expectError(svix.endpoint.create(app, { url: 'nowhere' }), 422, {
      detail: [{ loc: ['body', 'url'] }],
    });
    expect(await svix.endpoint.patch(app, made.id, { disabled: true })).toMatchObject({
      ...fields,
      disabled: true,
    });
    const replaced = await svix.endpoint.upsert(app, made.id, { url, description: 'All' });
    expect(replaced).toMatchObject({ id: made.id, description: 'All', disabled: false });
    expect(replaced.eventTypes ?? null).toBeNull();
    await svix.endpoint.delete(app, made.id);
    await expectError(svix.endpoint.get(app, made.id), 404);
  },

  "an endpoint's headers are sent, and a sensitive value is not shown": async (svix) => {
    const { app, endpoint, receiver } = await subscriber(svix);

    await svix.endpoint.setHeaders(app, endpoint, {
      headers: { 'x-old': '1', authorization: 'Bearer token' },
    });
    await svix.endpoint.patchHeaders(app, endpoint, { headers: { 'x-new': '2' }, deleteHeaders: ['x-old'] });

    expect(await svix.endpoint.getHeaders(app, endpoint)).toEqual({
      headers: { 'x-new': '2' },
      sensitive: ['authorization'],
    });
    const { headers } = await arrivalOf(receiver, await svix.message.create(app, PAID));
    expect(headers).toMatchObject({ 'x-new': '2', authorization: 'Bearer token' });
    expect(headers).not.toHaveProperty('x-old');
  },

  'after a rotation, both secrets verify a message': async (svix) => {
    const [old, key] = [secretOf('a'), secretOf('b')];
    const { app, endpoint, receiver } = await subscriber(svix, 200, { secret: old });
    expect(await svix.endpoint.getSecret(app, endpoint)).toEqual({ key: old });

    await svix.endpoint.rotateSecret(app, endpoint, { key });

    expect(await svix.endpoint.getSecret(app, endpoint)).toEqual({ key });
    const request = await arrivalOf(receiver, await svix.message.create(app, PAID));
    for (const secret of [old, key]) expect(verifiedPayload(secret, request)).toEqual(PAID.payload);
    expect(() => verifiedPayload(secretOf('c'), request)).toThrow('No matching signature');
  },

  'a transformation changes what is sent until it is removed': async (svix) => {
    const { app, endpoint, receiver } = await subscriber(svix);
    const code =
      'function handler(webhook) { webhook.payload = { sum: webhook.payload.total }; return webhook; }';
    const sent = async () =>
      (await arrivalOf(receiver, await svix.message.create(app, PAID))).body.toString();

    await svix.endpoint.transformation.patch(app, endpoint, { code, enabled: true });
    expect(await svix.endpoint.transformation.get(app, endpoint)).toMatchObject({ code, enabled: true });
    expect(await sent()).toBe('{"sum":5}');

    await svix.endpoint.transformation.patch(app, endpoint, { code: null, enabled: false });
    expect(await svix.endpoint.transformation.get(app, endpoint)).toMatchObject({ enabled: false });
    expect(await sent()).toBe('{"total":5}');
  },
};
