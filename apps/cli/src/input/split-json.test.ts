import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { describePlace, splitJson } from './split-json.js';

/** A byte at a time, so that every line and character is cut somewhere. */
async function split(input: string | Buffer): Promise<[string, string][]> {
  const items: [string, string][] = [];
  for await (const arrived of splitJson([...Buffer.from(input)].map((byte) => Buffer.of(byte)))) {
    for (const { place, json } of arrived) items.push([describePlace(place), json.toString()]);
  }
  return items;
}

test('JSON Lines may have a byte-order mark, CRLF, blank lines and bad lines', async () => {
  expect(await split('\uFEFF{"a":1.10}\r\n\r\n  \n{oops\r\n{"é":2}')).toEqual([
    ['line 1', '{"a":1.10}'],
    ['line 4', '{oops'],
    ['line 5', '{"é":2}'],
  ]);
});

test('a bad first line does not cost the others', async () => {
  expect(await split('\n{"a":1\n{"b":2}\n')).toEqual([
    ['line 2', '{"a":1'],
    ['line 3', '{"b":2}'],
  ]);
});

test('an object over several lines is one item', async () => {
  const object = '{\r\n"data": [\r\n{"a":1}\r\n]\r\n}';
  expect(await split(`\uFEFF\n${object}\n`)).toEqual([['line 2', object]]);
});

test("an array's elements keep their bytes", async () => {
  const elements = fc.array(
    fc.tuple(fc.jsonValue(), fc.nat(2)).map(([value, indent]) => JSON.stringify(value, null, indent)),
  );
  await fc.assert(
    fc.asyncProperty(elements, async (texts) => {
      const all = [...texts, String.raw`{"a":"\\","b":"\"],{"}`, '1.10'];
      expect(await split(`[ ${all.join(' ,\n')}]`)).toEqual(
        all.map((text, at) => [`position ${at + 1}`, text]),
      );
    }),
  );
});

test.each(['', '\n\n', '[ ]'])('%j holds nothing', async (input) => {
  expect(await split(input)).toEqual([]);
});

test.each(['[\n{"a":1},\n{"b":2}\n', '{\n"data": [\n{"a":1}\n', '{"data": [\n  {"a":1}\n'])(
  'no part is taken from the broken document %j',
  async (input) => {
    await expect(split(input)).rejects.toThrow('Nothing was sent');
  },
);

test('UTF-16 is named', async () => {
  await expect(split(Buffer.from('\uFEFF{}', 'utf16le'))).rejects.toThrow('UTF-16');
});
