import { expect, test } from '@jest/globals';
import { EventContent, buildBody } from '../event/body.js';
import { Budget, TOO_COSTLY } from '../work/steps.js';
import { matching, subscribersOf, type Subscription } from './matching.js';

const mismatchOf = (subscription: Subscription, event: EventContent) =>
  new Budget().attempt(matching(subscription, event));

const CREATED_AT = '2026-07-01T12:00:00Z';
const everything: Subscription = {
  active: true,
  events: ['*'],
  channels: null,
  filter: null,
  deliverFrom: null,
  apiVersion: null,
};

function eventOf(type: string, data = '{"total":5}') {
  const fields = { id: 'evt_1', type, apiVersion: undefined, createdAt: CREATED_AT };
  return new EventContent(type, buildBody({ ...fields, data: Buffer.from(data) }));
}

test.each([
  ['order.paid', 'order.paid', 'order.paid.late'],
  ['order.*', 'order.item.added', 'orders.paid'],
  ['order.*', 'order.paid', 'order'],
  ['*', 'hooklines.sold', 'hookline.endpoint.failing'],
  ['hookline.*', 'hookline.endpoint.failing', 'order.paid'],
])('%s matches %s and not %s', (pattern, matched, unmatched) => {
  const subscription = { ...everything, events: ['other', pattern] };

  expect(mismatchOf(subscription, eventOf(matched))).toBeUndefined();
  expect(mismatchOf(subscription, eventOf(unmatched))).toBe('type');
});

test.each([
  [null, undefined, undefined],
  [null, ['eu'], undefined],
  [['us', 'eu'], ['eu', 'uk'], undefined],
  [['us'], ['eu'], 'channel'],
  [['us'], undefined, 'channel'],
])('an endpoint with the channels %j and an event with %j: %s', (channels, ofEvent, mismatch) => {
  const event = new EventContent('order.paid', Buffer.alloc(0), ofEvent);
  expect(mismatchOf({ ...everything, channels }, event)).toBe(mismatch);
});

test('the first reason that holds is the one given', () => {
  const event = eventOf('order.paid');
  const filtered = { ...everything, filter: { 'data.total': 6 } };
  const early = { ...filtered, deliverFrom: new Date(Date.parse(CREATED_AT) + 1) };
  const otherType = { ...early, events: ['user.*'] };
  const disabled = { ...otherType, active: false };

  expect([filtered, early, otherType, disabled].map((each) => mismatchOf(each, event))).toEqual([
    'filter',
    'deliver_from',
    'type',
    'disabled',
  ]);
});

test('an event created at deliver_from is sent, and its data is not parsed without a filter', () => {
  const subscription = { ...everything, deliverFrom: new Date(CREATED_AT) };

  expect(mismatchOf(subscription, eventOf('order.paid', '{oops'))).toBeUndefined();
});

test('many webhooks with long lists of patterns are matched with pauses', () => {
  const events = Array.from({ length: 1000 }, (_, n) => `*.other${n}`);
  const endpoints = [...Array<Subscription>(100).fill({ ...everything, events }), everything];
  const work = subscribersOf(endpoints, eventOf('order.paid'));

  expect(new Budget().attempt(work)).toBe(TOO_COSTLY);
  expect(new Budget(Infinity).attempt(work)).toEqual([everything]);
});
