import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { Interpreter } from './interpreter.js';

const interpreter = await Interpreter.start();
const scriptOf = (body: string) => `function handler(webhook) {\n${body};\nreturn webhook;\n}`;
const run = (body: string, payload = '{}', trialSteps?: number) =>
  interpreter.run(scriptOf(body), { eventType: 'a.b', payload }, trialSteps);
const bodyOf = (body: string, payload?: string) => {
  const result = run(body, payload);
  return result.kind === 'done' ? result.body : result;
};

test('a script replaces the payload, sets headers or cancels', () => {
  expect(
    run(
      'webhook.payload = [webhook.eventType, webhook.payload.a]; webhook.headers.x = "1"',
      '{"a":"é😀\\u0000"}',
    ),
  ).toEqual({ kind: 'done', body: '["a.b","é😀\\u0000"]', headers: { x: '1' } });
  expect(run('console.log(1); webhook.cancel = true')).toEqual({ kind: 'cancelled' });
});

test.each([
  ['for (;;);', 'ran for too long'],
  ['for (;;) try { new Promise(() => { for (;;); }) } catch {}', 'ran for too long'],
  ['Array.prototype.indexOf.call({ length: 2 ** 50 }, 1)', 'ran for too long'],
  ['/(a+)+b/.test("a".repeat(99))', 'ran for too long'],
  ['const a = new Uint8Array(8e6); for (;;) a.copyWithin(1, 0)', 'ran for too long'],
  ['throw { toJSON() { for (;;); } }', 'ran for too long'],
  [
    'const a = []; for (;;) try { a.push("0123456789".repeat(1e5)) } catch {}',
    'used more than 32 MiB of memory',
  ],
  ['webhook.payload = "x".repeat(1e8)', 'used more than 32 MiB of memory'],
  ['webhook.payload = "€".repeat(7e5)', 'returned more than 2 MiB'],
  ['handler(webhook)', 'recursed too deeply'],
  ['JSON.parse("[".repeat(1e6))', 'recursed too deeply'],
  ['webhook.payload.a.b', "threw TypeError: cannot read property 'b' of undefined, at line 2."],
  ['throw "no\\n\\0way"', 'threw no  way.'],
  ['webhook.payload.a = webhook', 'circular reference'],
  ['let let', 'SyntaxError'],
  ['Date.now()', 'no clock, so that every attempt sends the same bytes, at line 2.'],
  ['new (new Date(0).constructor)()', 'no clock'],
  ['Math.random()', 'no random numbers'],
  ['fetch("/")', "'fetch' is not defined"],
  ['return', 'did not return the webhook'],
  ['return Promise.resolve(webhook)', 'cannot be async'],
  ['delete webhook.payload', 'returned no payload'],
  ['webhook.url = "x"', 'set "url", but may set only'],
  ['webhook.eventType = "x"', 'set "eventType"'],
  ['webhook.cancel = "no"', 'neither true nor false'],
  ['webhook.headers = { "a b": "1" }', 'not a valid name'],
  ['webhook.headers = { a: "1\\r\\nb: 2" }', 'not printable ASCII'],
  ['webhook.headers = { a: "1", A: "2" }', 'twice'],
  ['webhook.headers = { a: 1 }', 'other than a string'],
  ['webhook.payload = 1n; Array.prototype.join = () => "{"', 'cannot be written as JSON'],
])('%s fails alone: %s', (body, reason) => {
  expect(run(body)).toMatchObject({ kind: 'failed', reason: expect.stringContaining(reason) });
  expect(bodyOf('', '[1]')).toBe('[1]');
});

test('a check compiles the script and runs its top level', () => {
  expect(interpreter.run('const handler = (webhook) => webhook.a.b')).toEqual({ kind: 'sound' });
  expect(interpreter.run('\n\nfunction handler( {')).toMatchObject({ kind: 'failed', line: 3 });
  expect(interpreter.run('let a')).toHaveProperty('reason', 'The script has no function named "handler".');
  expect(interpreter.run('for (;;);')).toHaveProperty('reason', expect.stringContaining('too long'));
});

test('nothing survives a run', () => {
  const script = `let runs = 0;
    ${scriptOf('webhook.payload = [++runs, typeof left, {}.left]; globalThis.left = Object.prototype.left = 1')}`;
  for (const each of [script, script, `${script} `]) {
    expect(interpreter.run(each, { eventType: '', payload: '1' })).toHaveProperty(
      'body',
      '[1,"undefined",null]',
    );
  }
});

test('a trial gives up on a costly run, at the same step every time', () => {
  const body = 'for (let n = 0; n < webhook.payload; n++);';
  const fits = (rounds: number) => run(body, String(rounds), 50_000).kind === 'done';
  let most = 0;
  for (let step = 2 ** 15; step >= 1; step /= 2) if (fits(most + step)) most += step;
  expect([fits(most), run(body, String(most + 1), 50_000), fits(most)]).toEqual([
    true,
    { kind: 'costly' },
    true,
  ]);
  expect(bodyOf(body, String(most + 1))).toBe(String(most + 1));
});

test('dates are in UTC', () => {
  expect(bodyOf('const d = new Date(2026, 6, 1); webhook.payload = [d, d.getTimezoneOffset()]')).toBe(
    '["2026-07-01T00:00:00.000Z",0]',
  );
});

test('the largest and the deepest events pass through', () => {
  const item = '{"id":9007199254740993,"name":"Zoë","price":19.90,"tags":["a","b"]}';
  for (const payload of [
    `[${Array(15_000).fill(item).join()}]`,
    '['.repeat(1000) + item + ']'.repeat(1000),
  ]) {
    expect(bodyOf('', payload) === payload).toBe(true);
  }
});

test.each([
  ['[b, a]', '9007199254740992', '9007199254740993', '[9007199254740993,9007199254740992]'],
  [
    '[b, a, 0.1]',
    '0.10000000000000000001',
    '0.10000000000000000002',
    '[0.10000000000000000002,0.10000000000000000001,0.1]',
  ],
  ['[b, a, 0]', '1e400', '-1e-400', '[-1e-400,1e400,0]'],
  ['{ b, total: a, count: 2 }', '19.90', '2.0', '{"b":2.0,"total":19.90,"count":2}'],
  [
    '[a === 19.9, `${b}`, b + 1n]',
    '19.90',
    '18446744073709551615',
    '[true,"18446744073709551615",18446744073709551616]',
  ],
  ['JSON.stringify([a, b])', '"~bigint0~1"', '-9007199254740993', '"[\\"~bigint0~1\\",-9007199254740993]"'],
])('%s of %s and %s is %s', (expression, a, b, expected) => {
  expect(
    bodyOf(`const { a, b } = webhook.payload; webhook.payload = ${expression}`, `{"a":${a},"b":${b}}`),
  ).toBe(expected);
});

test('a long number that is copied many times cannot swell the result', () => {
  expect(
    run('webhook.payload = Array(5000).fill(webhook.payload)', `0.${'3'.repeat(500_000)}`),
  ).toHaveProperty('reason', 'The script returned more than 2 MiB.');
});

test('any numbers keep their digits', () => {
  const number = fc.stringMatching(/^-?(0|[19][019]{0,24})(\.[019]{1,24})?([eE][+-]?[0-3]{1,3})?$/, {
    size: 'medium',
  });
  fc.assert(
    fc.property(fc.array(number, { maxLength: 20 }), (numbers) => {
      const payload = `[${numbers.join()}]`;
      expect(bodyOf('webhook.payload = webhook.payload.map((n) => n)', payload)).toBe(payload);
    }),
    { seed: 17, numRuns: 300 },
  );
});

test('a copy made through JSON keeps every digit', () => {
  const payload =
    '{"id":9007199254740993,"l":[-18446744073709551615,1234567890123456,12345678901234567.5],"s":"~bigint~9007199254740993"}';
  const copy = 'webhook.payload = JSON.parse(JSON.stringify(webhook.payload)';
  expect(bodyOf(`${copy})`, payload)).toBe(payload);
  expect(bodyOf(`${copy}, (key, value) => key === "id" ? value + 1n : value).id`, payload)).toBe(
    '9007199254740994',
  );
});
