import { expect, test } from '@jest/globals';
import { Webhook } from 'standardwebhooks';
import { createHmac } from 'node:crypto';
import { Dice } from '../../tools/chaos/dice.js';
import { misreportedGaps, type ReportedGap } from '../../tools/chaos/ledger/gaps.js';
import { eventsInBatch, flawInRequest, owedOf } from '../../tools/chaos/ledger/inspect.js';
import { Ledger, type Entry, type Episode } from '../../tools/chaos/ledger/ledger.js';
import { eventAt, expectedBody } from '../../tools/chaos/load/workload.js';
import { buildReport } from '../../tools/chaos/report.js';

const event = eventAt(0, new Dice('1'));

function acknowledged(ledger: Ledger, route: Entry['route'], at: number): Entry {
  const entry = ledger.open({ ...event, route, id: `evt_${ledger.entries.length}`, key: undefined });
  entry.acknowledged = { sentAt: at, at };
  return entry;
}

function failedChecks(ledger: Ledger): string[] {
  return buildReport({ seed: 1, recoveryLimit: 15 }, ledger, 0, {}).failures.map(({ check }) => check);
}

test.each([
  ['http', 15, []],
  ['http', 5, ['lost']],
  ['http', 25, ['lost']],
  ['kafka', 15, ['lost']],
] as const)('with 10 to 20 erased, an unsent %s event from %d fails %j', (route, at, checks) => {
  const ledger = new Ledger();
  ledger.erased.push({ from: 10, to: 20 });
  acknowledged(ledger, route, at);
  expect(failedChecks(ledger)).toEqual(checks);
});

test.each<[string, Partial<Episode>, number, string[]]>([
  ['a repeat within the limit passes', {}, 40, []],
  ['a repeat over the limit fails', { repeatsAllowed: 0 }, 40, ['repeated']],
  ['a repeat before any fault fails', { startedAt: 35 }, 40, ['repeated']],
  ['a repeat of what was saved before the fault fails', { repeatsAllowed: null }, 15, ['repeated']],
  ['a slow recovery fails', { recoverySeconds: 15.1 }, 40, ['slow-recovery']],
])('%s', (_title, fault, savedAt, checks) => {
  const ledger = new Ledger();
  ledger.episodes.push({
    kind: 'kill',
    detail: '',
    startedAt: 20,
    seconds: 1,
    events: 1,
    repeatsAllowed: 1,
    ...fault,
  });
  const entry = acknowledged(ledger, 'kafka', 0);
  entry.savedAt = savedAt;
  for (const delivery of entry.deliveries) ledger.noteArrival(entry, delivery, true, 10);
  ledger.noteArrival(entry, entry.deliveries[0]!, true, 30);
  expect(failedChecks(ledger)).toEqual(checks);
});

const log = { topic: 'events', partition: 1 };
const gap = (first: number, last: number, records = last - first + 1): ReportedGap => ({
  ...log,
  cause: 'deleted',
  first_offset: first,
  last_offset: last,
  records,
});
const truncation: ReportedGap = { ...log, cause: 'truncated' };

test.each<[string, ReportedGap[], string | undefined]>([
  ['exactly those', [gap(11, 13), truncation], undefined],
  ['those in two parts', [gap(11, 11), gap(12, 13), truncation], undefined],
  ['one too few', [gap(11, 12), truncation], 'offset 13 was missed'],
  ['one that arrived', [gap(10, 13), truncation], 'offset 10 is reported twice, or was not missed'],
  ['one twice', [gap(11, 13), gap(13, 13), truncation], 'offset 13 is reported twice'],
  ['a wrong count', [gap(11, 13, 2), truncation], 'is counted as 2'],
  ['no truncation', [gap(11, 13)], 'a truncation of events partition 1 is not reported'],
  ['two truncations', [gap(11, 13), truncation, truncation], 'no fault explains'],
])('with offsets 11 to 13 missed and one truncation, a report of %s is judged', (_title, gaps, line) => {
  const ledger = new Ledger();
  ledger.truncations.push(log);
  for (const offset of [10, 11, 12, 13]) acknowledged(ledger, 'kafka', 0).deletedFrom = { ...log, offset };
  const read = ledger.entries[0]!;
  for (const delivery of read.deliveries) ledger.noteArrival(read, delivery, true);

  expect(failedChecks(ledger)).toEqual([]);
  expect(misreportedGaps(ledger, gaps)).toEqual(line ? [expect.stringContaining(line)] : []);
});

test('a wrong body, id or signature is a flaw', () => {
  const secret = `whsec_${Buffer.alloc(32, 1).toString('base64')}`;
  const body = expectedBody(event);
  const now = new Date();
  const timestamp = String(Math.floor(now.getTime() / 1000));
  const headers = {
    'webhook-id': event.id,
    'webhook-timestamp': timestamp,
    'webhook-signature': new Webhook(secret).sign(event.id, now, body),
    'x-webhook-id': event.id,
    'x-webhook-timestamp': timestamp,
    'x-webhook-signature': `sha256=${createHmac('sha256', secret).update(`${timestamp}.${body.toString()}`).digest('hex')}`,
  };
  expect(flawInRequest({ headers, body }, secret)).toBeUndefined();

  const reencoded = Buffer.from(JSON.stringify(JSON.parse(body.toString())));
  const ledger = new Ledger();
  const { endpoint } = ledger.open(event).deliveries[0]!;
  for (const member of eventsInBatch(Buffer.from(`[${String(body)},${String(reencoded)}]`))) {
    owedOf(ledger, endpoint, member.id, member.body);
  }
  owedOf(ledger, endpoint, 'evt_other', body);
  expect(ledger.flaws).toEqual([
    expect.stringContaining('the body is'),
    expect.stringContaining('not published'),
  ]);
  for (const name of ['x-webhook-id', 'x-webhook-signature', 'webhook-signature']) {
    const flaw = flawInRequest({ headers: { ...headers, [name]: 'v1,AAAA' }, body }, secret);
    expect(flaw?.toLowerCase()).toMatch(new RegExp(`^${name} is wrong`));
  }
});
