import { InvalidEventError, messageOf } from './errors.js';
import type { EncodedEvent, EventDefaults, EventOf } from './event.js';
import { exactJson } from './exact-json.js';

const MAX_EVENT_BYTES = 1024 * 1024;
const NAME = /^[!-~]([ -~]{0,253}[!-~])?$/;
const TIME = /^\d{4}-\d\d-\d\dT([01]\d|2[0-3]):\d\d:\d\d(\.\d{1,9})?(Z|[+-]\d\d:\d\d)$/;
/** As seconds this is the year 5138, and as milliseconds 1973. */
const FIRST_EPOCH_IN_MILLISECONDS = 1e11;
const utf8 = new TextEncoder();

/** Checks an event as Hookline will, and fixes its id, its time and its bytes. */
export function encodeEvent(event: EventOf, defaults: EventDefaults): EncodedEvent {
  const tenant = event.tenant ?? defaults.tenant;
  const apiVersion = event.api_version ?? defaults.api_version;
  const fields = {
    id: checkedName('id', event.id ?? `evt_${crypto.randomUUID().replaceAll('-', '')}`, 'hookline_'),
    type: checkedName('type', event.type, 'hookline.'),
    tenant: tenant === undefined ? undefined : checkedName('tenant', tenant),
    api_version: apiVersion === undefined ? undefined : checkedName('api_version', apiVersion),
    key: checkedKey(event.key),
    created_at: checkedTime(event.created_at ?? new Date()),
  };
  const json = `${JSON.stringify(fields).slice(0, -1)},"data":${dataAsJson(event.data)}}`;
  const bytes = utf8.encode(json).length;
  if (bytes > MAX_EVENT_BYTES) {
    throw new InvalidEventError('size', `is ${bytes} bytes, over the limit of 1 MiB`);
  }
  return { id: fields.id, key: fields.key, json, bytes };
}

function checkedName(field: string, name: unknown, reservedPrefix?: string): string {
  if (typeof name !== 'string' || !NAME.test(name)) {
    throw new InvalidEventError(
      field,
      'must be 1 to 255 printable ASCII characters, with no space at either end',
    );
  }
  if (reservedPrefix && name.startsWith(reservedPrefix)) {
    throw new InvalidEventError(field, `starts with "${reservedPrefix}", as only Hookline's own events may`);
  }
  return name;
}

function checkedKey(key: unknown): string | undefined {
  if (key === undefined || key === null) return undefined;
  if (typeof key === 'string') return key;
  throw new InvalidEventError('key', 'must be a string');
}

/** The SDK has none of Hookline's code, so it takes only spellings that every version of Hookline does. */
function checkedTime(time: Date | string | number): string {
  const isSeconds = typeof time === 'number' && time < FIRST_EPOCH_IN_MILLISECONDS;
  const text = typeof time === 'string' ? time : new Date(isSeconds ? time * 1000 : time).toJSON();
  const day = TIME.test(text) && !Number.isNaN(Date.parse(text)) ? text.slice(0, 10) : undefined;
  // `Date` takes 30 February for a day in March.
  if (day && new Date(day).toJSON().startsWith(day)) return text;
  throw new InvalidEventError(
    'created_at',
    `must be a Date, or RFC 3339 with a zone such as 2026-07-01T12:00:00Z, but is ${String(time)}`,
  );
}

function dataAsJson(data: unknown): string {
  let json: string | undefined;
  try {
    json = exactJson(data);
  } catch (cause) {
    throw new InvalidEventError('data', `cannot be written as JSON: ${messageOf(cause)}`, { cause });
  }
  if (json === undefined) throw new InvalidEventError('data', 'is required');
  return json;
}
