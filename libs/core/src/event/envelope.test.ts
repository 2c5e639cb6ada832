import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { readEvent } from '../sources/read-request.js';
import { dataOf } from './body.js';
import { differenceFromEarlier, type WebhookEvent } from './envelope.js';
import { InvalidEvent } from './invalid-event.js';

const defaults = { id: () => 'made', publishedAt: 0, key: null, tenant: undefined, apiVersion: undefined };
const read = (json: string | Buffer) => readEvent(Buffer.from(json), defaults);
const withFields = (fields: string) => read(`{"tenant":"acme","type":"t",${fields}}`);
const bodyOf = (event: WebhookEvent | InvalidEvent) =>
  event instanceof InvalidEvent ? event : event.body.toString();

describe('readEvent', () => {
  it('builds the body that the receiver gets', () => {
    expect(
      bodyOf(withFields('"data": { "a": 1.10 } ,"api_version":"v1","id":"e1","key":"k","other":1')),
    ).toBe(
      '{"id":"e1","type":"t","api_version":"v1","created_at":"1970-01-01T00:00:00.000Z","data":{ "a": 1.10 }}',
    );
  });

  it('keeps the bytes of any data, wherever it stands and whatever the other fields hold', () => {
    const space = fc.constantFrom('', ' ', '\r\n\t');
    const awkward = fc.string({
      unit: fc.constantFrom('"', '\\', ',"data":', '}', '[', ':', 'x'),
      maxLength: 8,
    });
    fc.assert(
      fc.property(
        fc.jsonValue({ stringUnit: 'grapheme' }),
        space,
        awkward,
        fc.nat(3),
        (value, gap, text, place) => {
          const data = JSON.stringify(value, null, gap);
          const others = [
            '"tenant":"acme"',
            `"type":${JSON.stringify(`t${text}`)}`,
            `"x":${JSON.stringify({ data: text })}`,
          ];
          const event = read(
            `${gap}{${others.toSpliced(place, 0, `${gap}"data"${gap}:${gap}${data}${gap}`).join()}}${gap}`,
          );
          expect(dataOf((event as WebhookEvent).body).toString()).toBe(data);
        },
      ),
      { seed: 1, numRuns: 500 },
    );
  });

  it.each([
    ['a byte-order mark', '\uFEFF{"tenant":"42","type":"t","id":"9007199254740993","data":1}'],
    ['numbers for the id and tenant', '{"tenant":42,"type":"t","id":9007199254740993,"data":1}'],
    [
      'nulls for what is left out',
      '{"tenant":"42","type":"t","id":"9007199254740993","key":null,"created_at":null,"data":1}',
    ],
    ['escapes in a name', '{"tenant":"42","type":"t","event_id":"9007199254740993","d\\u0061ta":1}'],
  ])('reads %s as it reads clean input', (_, json) => {
    expect(read(json)).toEqual({
      tenant: '42',
      id: '9007199254740993',
      type: 't',
      key: null,
      publishedAt: 0,
      body: Buffer.from(
        '{"id":"9007199254740993","type":"t","created_at":"1970-01-01T00:00:00.000Z","data":1}',
      ),
    });
  });

  it.each([
    ['"2026-07-01T12:00:00.123456Z"', '2026-07-01T12:00:00.123456Z'],
    ['"2026-07-01T14:00:00+02:00"', '2026-07-01T12:00:00.000Z'],
    ['"2026-07-01 13:00:00+0100"', '2026-07-01T12:00:00.000Z'],
    ['"2026-07-01 07:00:00.000-05"', '2026-07-01T12:00:00.000Z'],
    ['1782907200', '2026-07-01T12:00:00.000Z'],
    ['1782907200000', '2026-07-01T12:00:00.000Z'],
  ])('takes the time %s', (written, sent) => {
    expect(bodyOf(withFields(`"data":1,"created_at":${written}`))).toContain(`"created_at":"${sent}"`);
  });

  it.each([
    ['"data":1,"data":2', 'data is given twice'],
    ['"data":1,"id":"a","event_id":"b"', 'event_id differs from id'],
    [
      '"data":1,"id":"padded "',
      'id must be 1 to 255 printable ASCII characters, with no space at either end',
    ],
    ['"data":1,"created_at":"2026-07-01T12:00:00"', 'created_at must be a time with its zone'],
    [`"data":${'['.repeat(1000)}${']'.repeat(1000)}`, 'nests 1001 deep, over the limit of 1000'],
    ['"id":"a"', 'data is required'],
  ])('names what is wrong with event %#', (fields, reason) => {
    expect(withFields(fields)).toHaveProperty('reason', expect.stringContaining(reason));
  });

  it('does not quote a payload that is not JSON', () => {
    expect(read('card 4242')).toHaveProperty('reason', "the event is not valid JSON: Unexpected token 'c'");
  });
});

describe('an event with the id of an earlier one', () => {
  const eventWith = (fields: object, apiVersion?: string) =>
    readEvent(Buffer.from(JSON.stringify({ tenant: 'acme', type: 't', data: 1, ...fields })), {
      ...defaults,
      apiVersion,
    }) as WebhookEvent;

  it.each<[object, string | undefined, string | undefined]>([
    [{ api_version: 'v2' }, 'v1', 'another api_version'],
    [{ api_version: 'v2' }, undefined, 'another api_version'],
    [{ type: 'u' }, 'v1', 'another type'],
    [{ data: 2 }, 'v1', 'other data'],
    [{ api_version: 'v1' }, 'v1', undefined],
    [{}, 'v1', undefined],
    [{ created_at: 1782907200, key: 'k' }, undefined, undefined],
  ])('and %j, when that was stored with the version %s, has %s', (fields, earlierVersion, difference) => {
    const { body } = eventWith({}, earlierVersion);
    expect(differenceFromEarlier(eventWith(fields, 'newer default'), { body })).toBe(difference);
  });
});
