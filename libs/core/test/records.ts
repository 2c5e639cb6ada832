import { expect } from '@jest/globals';
import { dataOf, headOf } from '../src/event/body.js';
import type { WebhookEvent } from '../src/event/envelope.js';
import { InvalidEvent, Unreadable } from '../src/event/invalid-event.js';
import { Skipped, readRecord } from '../src/sources/read-record.js';
import { eventHeadersOf, readEvent } from '../src/sources/read-request.js';
import { HeaderList } from '../src/sources/record-view.js';
import { configFile } from '../src/sources/source.js';

export interface Written {
  value?: string | Buffer | object | null;
  key?: string | Buffer;
  /** A list repeats the header. */
  headers?: Record<string, string | string[]>;
}

const defaults = { id: () => 'derived', publishedAt: 0, key: null, tenant: 'default', apiVersion: undefined };

function decode(bytes: Buffer): Buffer {
  if (bytes[0] === 0) throw Unreadable.because('no such schema');
  return bytes;
}

const bytesOf = (value: Written['value']) =>
  Buffer.from(typeof value === 'string' || Buffer.isBuffer(value) ? value : JSON.stringify(value));

const pairsOf = (headers: Written['headers'] = {}) =>
  Object.entries(headers).flatMap(([name, texts]) => [texts].flat().map((text) => [name, text] as const));

function outcomeOf(event: WebhookEvent | InvalidEvent | Skipped) {
  if (event instanceof Skipped) return { skipped: event.reason };
  if (event instanceof InvalidEvent) return { rejected: event.reason };
  return {
    ...headOf(event.body),
    tenant: event.tenant,
    key: event.key?.toString('latin1'),
    data: String(dataOf(event.body)),
  };
}

export function eventOf(fields: object, { value = {}, key, headers }: Written) {
  const [source] = configFile.parse({ sources: [{ topic: 'outbox.event.order', ...fields }] }).sources;
  const record = {
    ...{ topic: source!.topic, partition: 0, offset: 0, timestamp: 0 },
    key: key === undefined ? null : Buffer.from(key),
    value: value === null ? null : bytesOf(value),
    headers: new HeaderList(pairsOf(headers).map(([name, text]) => [name, Buffer.from(text)])),
  };
  return readRecord(record, source!, { ...defaults, key: record.key }, decode);
}

/** What a source with these fields makes of a Kafka record. */
export const read = (fields: object, written: Written) => outcomeOf(eventOf(fields, written));

export const readOverHttp = ({ value = {}, headers }: Written) =>
  outcomeOf(readEvent(bytesOf(value), defaults, eventHeadersOf(pairsOf(headers).flat())));

/** Fails unless Kafka and HTTP make the same of it. */
export function readBothWays(written: Written) {
  const outcome = read({}, written);
  expect(readOverHttp(written)).toEqual(outcome);
  return outcome;
}

export const rejected = (reason: string) => ({ rejected: expect.stringContaining(reason) });
export const wrapped = (payload: unknown) => JSON.stringify({ schema: { type: 'any' }, payload });
