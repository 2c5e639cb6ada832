import { expect, test } from '@jest/globals';
import { HTTP, type CloudEvent } from 'cloudevents';
import { STARTERS } from '../../apps/console/src/transforms/starters.js';
import { Interpreter } from '../../libs/pipeline/src/sandbox/interpreter.js';

const interpreter = await Interpreter.start();
const MARKUP = '<!channel> @everyone ``` [bank](https://example.com) {{DATE(2026-01-01T00:00:00Z)}}';
const envelopeOf = (note: string) =>
  `{"id":"evt_1","type":"order.paid","created_at":"2026-01-01T00:00:00.000Z","data":{"id":9007199254740993,"note":${JSON.stringify(note)}}}`;

function run(name: keyof typeof STARTERS, payload: string) {
  const result = interpreter.run(STARTERS[name], { eventType: 'order.paid', payload });
  if (result.kind !== 'done') throw new Error(JSON.stringify(result));
  return result;
}

const sent = (name: keyof typeof STARTERS, note: string): unknown =>
  JSON.parse(run(name, envelopeOf(note)).body);
const LONG = '😀`'.repeat(9000);

test('Slack gets plain text within its limits', () => {
  const blocksOf = (note: string) =>
    (sent('Slack', note) as { blocks: { text: { type: string; text: string } }[] }).blocks;
  expect(blocksOf(MARKUP).map(({ text }) => text)).toMatchObject([
    { type: 'plain_text', text: 'order.paid' },
    { type: 'plain_text', text: `{\n  "id": 9007199254740993,\n  "note": "${MARKUP}"\n}` },
  ]);
  expect(blocksOf(LONG)[1]!.text.text).toHaveLength(3000);
});

test('Teams gets a card of text runs, within 28 kB', () => {
  const runOf = (text: string) => ({ inlines: [{ type: 'TextRun', text: expect.stringContaining(text) }] });
  expect(sent('Teams', MARKUP)).toMatchObject({
    type: 'message',
    attachments: [{ content: { type: 'AdaptiveCard', body: [runOf('order.paid'), runOf('com) { {DATE')] } }],
  });
  expect(Buffer.byteLength(run('Teams', envelopeOf('€'.repeat(50_000))).body)).toBeLessThan(28_000);
});

test('Discord gets one code block that mentions nobody', () => {
  for (const note of [MARKUP, LONG]) {
    const message = sent('Discord', note) as { content: string };
    expect(message).toEqual({
      content: expect.stringMatching(/^```json\n[^`]+\n```$/),
      allowed_mentions: { parse: [] },
    });
    expect(message.content.length).toBeLessThanOrEqual(2000);
  }
});

test.each(['Slack', 'Teams', 'Discord'] as const)('%s takes a body that is the data alone', (name) => {
  expect(run(name, '{"total":12345}').body).toContain('12345');
  expect(run(name, 'null').body).toContain('order.paid');
});

test("CloudEvents' SDK reads the result", () => {
  const { headers, body } = run('CloudEvents', envelopeOf(MARKUP));
  const event = HTTP.toEvent({ headers, body }) as CloudEvent;
  expect(event.validate()).toBe(true);
  expect(event).toMatchObject({ id: 'evt_1', type: 'order.paid', data: { note: MARKUP } });
  expect(body).toContain('9007199254740993');
});
