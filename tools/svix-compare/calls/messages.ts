import { setTimeout as sleep } from 'node:timers/promises';
import type { Comparison } from '../comparison.js';
import { comparePaging } from './paging.js';

const MESSAGES = '/app/messages/msg';
const PAID = { eventType: 'invoice.paid', payload: { total: 1 } };

/** A time between two calls. Svix filters by the time in an id, which is coarser than a millisecond. */
export async function timeBetween(): Promise<string> {
  await sleep(20);
  const time = new Date().toISOString();
  await sleep(20);
  return time;
}

export async function compareMessages(both: Comparison): Promise<void> {
  const publish = (name: string, body: object | string, keep = {}): Promise<void> =>
    both.call(name, `POST ${MESSAGES}`, { body, keep });
  await both.call('create an application', 'POST /app', { body: { name: 'Messages', uid: 'messages' } });
  await both.call('create an endpoint', 'POST /app/messages/endpoint', {
    body: { url: `${both.receiver.url}/all` },
  });

  const exact = '{"eventType":"invoice.paid","payload":{"total":10.50,"id":9007199254740993,"name":"Zoë"}}';
  await publish('publish exact numbers', exact, { exact: 'id' });
  await both.delivery('deliver exact numbers', { message: '<exact>', path: '/all' });
  await publish('publish white space', '{"eventType":"invoice.paid","payload":{ "a": 1 }}', { spaced: 'id' });
  await both.delivery('deliver white space', { message: '<spaced>', path: '/all' });
  const middle = await timeBetween();
  const full = { eventType: 'invoice.sent', eventId: 'inv_1', channels: ['eu'], payload: { total: 2 } };
  await publish('publish a message', { ...full, payloadRetentionPeriod: 90 }, { full: 'id' });
  await publish('publish an eventId twice', full);
  await both.call('publish without content', `POST ${MESSAGES}?with_content=false`, { body: PAID });
  await publish('publish an unknown type', { ...PAID, eventType: 'never.declared' });

  await both.call('get a message by id', `GET ${MESSAGES}/<full>`);
  await both.call('get a message by eventId', `GET ${MESSAGES}/inv_1`);
  await both.call('get a message without content', `GET ${MESSAGES}/<full>?with_content=false`);
  await both.call('get a missing message', `GET ${MESSAGES}/missing`);
  await comparePaging(both, 'messages', `${MESSAGES}?`);
  for (const filter of [
    'with_content=false',
    'channel=eu',
    'channel=us',
    'event_types=invoice.sent',
    'event_types=invoice.sent,never.declared',
    'event_types=invoice.sent&event_types=never.declared',
  ]) {
    await both.call(`list messages with ${filter}`, `GET ${MESSAGES}?${filter}`);
  }
  for (const side of ['before', 'after']) {
    await both.call(`list messages ${side} a time`, `GET ${MESSAGES}?${side}=${middle}`);
    await both.call(`list one message ${side} a time`, `GET ${MESSAGES}?${side}=${middle}&limit=1`);
  }

  await both.call("expunge a message's content", `DELETE ${MESSAGES}/<exact>/content`);
  await both.call('get an expunged message', `GET ${MESSAGES}/<exact>`);
  await both.call("expunge a missing message's content", `DELETE ${MESSAGES}/missing/content`);

  await compareIdempotency(both);
  await compareRejections(both);
  const application = { name: 'Brought', uid: 'brought' };
  await both.call('publish with an application', 'POST /app/brought/msg', { body: { ...PAID, application } });
  await both.call('publish with another application', 'POST /app/other/msg', {
    body: { ...PAID, application },
  });
  await both.call('get an application that a message made', 'GET /app/brought');
  for (const app of ['brought', 'messages']) await both.call('delete an application', `DELETE /app/${app}`);
}

async function compareIdempotency(both: Comparison): Promise<void> {
  for (const [what, body] of Object.entries({
    'a message': PAID,
    'an eventId': { ...PAID, eventId: 'once' },
  })) {
    const headers = { 'idempotency-key': crypto.randomUUID() };
    await both.call(`publish ${what} with a key`, `POST ${MESSAGES}`, { body, headers });
    await both.call(`repeat ${what} with its key`, `POST ${MESSAGES}`, { body, headers });
    await both.call(`reuse a key of ${what}`, `POST ${MESSAGES}`, {
      body: { ...body, payload: {} },
      headers,
    });
    await both.call(`repeat ${what} with a new key`, `POST ${MESSAGES}`, {
      body,
      headers: { 'idempotency-key': crypto.randomUUID() },
    });
  }
}

async function compareRejections(both: Comparison): Promise<void> {
  const bodies = {
    'no type': { payload: {} },
    'a bad type': { ...PAID, eventType: 'a b' },
    'no payload': { eventType: 'invoice.paid' },
    'a list for a payload': { ...PAID, payload: [1] },
    'a bad eventId': { ...PAID, eventId: 'a b' },
    'no channels': { ...PAID, channels: [] },
    'a bad channel': { ...PAID, channels: ['a b'] },
    'a short retention': { ...PAID, payloadRetentionPeriod: 5 },
    'broken JSON': '{',
  };
  for (const [fault, body] of Object.entries(bodies)) {
    await both.call(`publish with ${fault}`, `POST ${MESSAGES}`, { body });
  }
  await both.call('publish to a missing application', 'POST /app/missing/msg', { body: PAID });
}
