import { expect } from '@jest/globals';
import {
  PAID,
  type Uses,
  anHourAgo,
  arrivalOf,
  expectError,
  idsOf,
  subscriber,
  unique,
  verifiedPayload,
} from './use.js';

const withContent = true;

export const MESSAGES: Uses = {
  'a message is delivered with the id that its publisher got, and is taken once': async (svix) => {
    const { app, endpoint, receiver } = await subscriber(svix);
    const fields = { ...PAID, eventId: 'invoice_1', channels: ['eu'], tags: ['batch-1'] };
    const idempotencyKey = unique('key');

    const message = await svix.message.create(app, fields, { withContent });

    expect(message).toMatchObject(fields);
    const { key } = await svix.endpoint.getSecret(app, endpoint);
    expect(verifiedPayload(key, await arrivalOf(receiver, message))).toEqual(PAID.payload);
    for (const id of [message.id, 'invoice_1']) {
      expect(await svix.message.get(app, id, { withContent })).toMatchObject({ ...fields, id: message.id });
    }
    await expectError(svix.message.create(app, fields), 409);
    const { id } = await svix.message.create(app, PAID, { idempotencyKey });
    expect(await svix.message.create(app, PAID, { idempotencyKey })).toMatchObject({ id });
  },

  'messages are listed newest first, by type, channel, tag and time': async ({ message }) => {
    const app = unique('brought');
    const first = await message.create(app, { ...PAID, application: { name: 'New', uid: app }, tags: ['a'] });
    const second = await message.create(app, { ...PAID, eventType: 'invoice.sent', channels: ['eu'] });
    const list = async (options: Parameters<typeof message.list>[1]) =>
      idsOf(await message.list(app, options));

    const page = await message.list(app, { limit: 1, withContent });
    expect(page).toMatchObject({ data: [{ id: second.id, payload: PAID.payload }], done: false });
    expect(await list({ iterator: page.iterator })).toEqual([first.id]);
    expect(await list({ eventTypes: ['invoice.sent', 'invoice.void'] })).toEqual([second.id]);
    expect(await list({ channel: 'eu' })).toEqual([second.id]);
    expect(await list({ tag: 'a' })).toEqual([first.id]);
    expect(await list({ after: anHourAgo() })).toEqual([second.id, first.id]);
    expect(await list({ before: anHourAgo() })).toEqual([]);
  },

  'a message waits for its deliverAt': async (svix) => {
    const { app, receiver } = await subscriber(svix);
    const deliverAt = new Date(Date.now() + 3_600_000);

    const later = await svix.message.create(app, { ...PAID, deliverAt });
    const now = await svix.message.create(app, PAID);

    await arrivalOf(receiver, now);
    expect(receiver.requests).toHaveLength(1);
    expect((await svix.message.get(app, later.id)).deliverAt?.getTime()).toBe(deliverAt.getTime());
  },

  "an event type's example is sent to an endpoint": async (svix) => {
    const { app, endpoint, receiver } = await subscriber(svix);
    const schemas = { 1: { type: 'object', examples: [{ id: 'example' }] } };
    const { name } = await svix.eventType.create({ name: unique('user'), description: '', schemas });

    const message = await svix.endpoint.sendExample(app, endpoint, { eventType: name });

    expect(message.eventType).toBe(name);
    expect(JSON.parse((await arrivalOf(receiver, message)).body.toString())).toEqual({ id: 'example' });
  },

  'an endpoint is sent the messages from before it was made': async (svix) => {
    const { app, receiver } = await subscriber(svix);
    const message = await svix.message.create(app, PAID);
    await arrivalOf(receiver, message);
    const { id } = await svix.endpoint.create(app, { url: `${receiver.url}/late` });

    const task = await svix.endpoint.replayMissing(app, id, { since: anHourAgo() });

    expect(task).toMatchObject({ task: 'endpoint.replay' });
    expect(await arrivalOf(receiver, message, 2)).toMatchObject({ path: '/hook/late' });
  },
};
