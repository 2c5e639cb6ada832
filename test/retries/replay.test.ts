import { beforeAll, expect, test } from '@jest/globals';
import {
  consoleConsumer,
  consoleProducer,
  eventually,
  type Hookline,
  inTurn,
  shell,
  startHookline,
} from '../harness/index.js';

let hookline: Hookline;

beforeAll(async () => {
  hookline = await startHookline({ HOOKLINE_RETRY_SCHEDULE: '200ms' });
});

function replay(letters: { line: string }[]): Promise<void> {
  return hookline.kafka.publish(
    hookline.topic('replay'),
    letters.map((letter) => letter.line),
  );
}

test('each replay starts the schedule afresh with the same body, and each dead letter has the whole history', async () => {
  const { kafka } = hookline;
  const { tenant, receiver } = await hookline.subscriber(500);
  await hookline.kafka.publish(hookline.source, [
    tenant.rawEvent('{ "price": 1.10, "note": "café\\n😀" }').json,
  ]);

  for (const round of [1, 2]) {
    await tenant.deadLetters(round);
    const letters = await kafka.read(hookline.topic('dead-letter'));
    const consumer = await consoleConsumer(kafka.brokers, hookline.topic('dead-letter'), letters.length);
    const producer = await consoleProducer(kafka.brokers, hookline.topic('replay'));
    await shell(`${consumer} | grep ${tenant.name} | ${producer}`);
  }

  const letters = await tenant.deadLetters(3);
  const body = receiver.requests[0]!.body.toString();
  expect(letters.map((letter) => letter.attempts.length)).toEqual([2, 4, 6]);
  expect(letters.map((letter) => letter.payload)).toEqual(Array(3).fill(body));
  expect(receiver.requests.map((request) => request.body.toString())).toEqual(Array(6).fill(body));
});

test('an event just under the size limit can die and be replayed 20 times', async () => {
  const { tenant, receiver, endpoint } = await hookline.subscriber(403);
  const id = await tenant.post(tenant.eventOfSize(1024 * 1024 - 200));

  for (let round = 1; round <= 20; round++) {
    const letter = (await tenant.deadLetters(round)).at(-1)!;
    expect(Buffer.byteLength(letter.line)).toBeLessThan(900_000);
    expect(letter.omitted).toContain('payload');
    expect(letter.attempts).toHaveLength(round);
    if (round === 20) receiver.answer = 200;
    await replay([letter]);
  }

  await endpoint.reaches(id, 'delivered');
  const { body } = receiver.requests[0]!;
  expect(body.length).toBeGreaterThan(1_000_000);
  expect(receiver.requests.map((request) => request.body.equals(body))).toEqual(Array(21).fill(true));
});

test('a dead letter causes one replay, however often it is written', async () => {
  const { tenant, receiver, endpoint } = await hookline.subscriber(403);
  await tenant.publishMany(10);

  // A run that was killed halfway, and a whole one that also finds those five dead again.
  await replay((await tenant.deadLetters(10)).slice(0, 5));
  const wholeTopic = await tenant.deadLetters(15);
  await replay([...wholeTopic, ...wholeTopic]);
  await tenant.deadLetters(25);
  await replay(wholeTopic);

  await hookline.consumed(hookline.topic('replay'), endpoint.topic);
  await eventually(async () => expect(await endpoint.deliveries('dead')).toHaveLength(10));
  expect(receiver.requests).toHaveLength(25);
});

test('a line that is no dead letter is rejected, and blocks no replay', async () => {
  const { tenant, endpoint } = await hookline.subscriber(inTurn(403, 200));
  const id = await tenant.publish();

  await replay([{ line: '{oops' }, { line: '{"tenant":"acme"}' }, ...(await tenant.deadLetters(1))]);

  await endpoint.reaches(id, 'delivered');
  const rejected = await hookline.rejected(hookline.topic('replay'), 2);
  expect(rejected.map((record) => atob(record.value_base64!)).sort()).toEqual(['{"tenant":"acme"}', '{oops']);
});

test('with payloads turned off, none reaches the dead-letter or rejected topic, and replay still works', async () => {
  const discreet = await startHookline({ HOOKLINE_DEAD_LETTER_PAYLOADS: 'false' });
  const { tenant, receiver, endpoint } = await discreet.subscriber(inTurn(403, 200));
  await discreet.kafka.publish(discreet.source, ['{"card":"confidential"}']);
  const id = await tenant.publish({ data: { card: 'confidential' } });

  const [rejected] = await discreet.rejected(discreet.source, 1);
  expect(rejected!.value_base64).toBeFalsy();
  expect(JSON.stringify(rejected)).not.toContain('confidential');
  const [letter] = await tenant.deadLetters(1);
  expect(letter!.omitted).toContain('payload');
  expect(letter!.line).not.toContain('confidential');

  await discreet.kafka.publish(discreet.topic('replay'), [letter!.line]);
  await endpoint.reaches(id, 'delivered');
  expect(receiver.requests[1]!.body.toString()).toContain('confidential');
});
