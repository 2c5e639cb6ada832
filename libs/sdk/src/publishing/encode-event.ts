import { InvalidEventError, messageOf } from './errors.js';
import type { EncodedEvent, EventDefaults, EventOf } from './event.js';
import { exactJson } from './exact-json.js';

const MAX_EVENT_BYTES = 1024 * 1024;
const MAX_BYTES_FOR_ALL_TENANTS = 16 * MAX_EVENT_BYTES;
const MAX_AHEAD_MS = 90 * 24 * 60 * 60 * 1000;
const CHANNEL = /^[\w.:+@/-]{1,128}$/;
const TAG = /^(?!\s)[^\p{Cc}\p{Surrogate}]{1,255}(?<!\s)$/u;
const NAME = /^[!-~]([ -~]{0,253}[!-~])?$/;
const NAME_IN_WORDS = '1 to 255 printable ASCII characters, with no space at either end';
const TIME = /^\d{4}-\d\d-\d\dT([01]\d|2[0-3]):\d\d:\d\d(\.\d{1,9})?(Z|[+-]\d\d:\d\d)$/;
/** As seconds this is the year 5138, and as milliseconds 1973. */
const FIRST_EPOCH_IN_MILLISECONDS = 1e11;
const utf8 = new TextEncoder();

/** Checks an event as Hookline will, and fixes its id, its time and its bytes. */
export function encodeEvent(event: EventOf, defaults: EventDefaults): EncodedEvent {
  const tenants = checkedTenants(event);
  const tenant = tenants ? undefined : (event.tenant ?? defaults.tenant);
  const apiVersion = event.api_version ?? defaults.api_version;
  const fields = {
    id: checkedName('id', event.id ?? `evt_${crypto.randomUUID().replaceAll('-', '')}`, 'hookline_'),
    type: checkedName('type', event.type, 'hookline.'),
    tenant: tenant === undefined ? undefined : checkedName('tenant', tenant),
    api_version: apiVersion === undefined ? undefined : checkedName('api_version', apiVersion),
    key: checkedKey(event.key),
    created_at: checkedTime('created_at', event.created_at ?? new Date()),
    tenants,
    channels: checkedList(
      'channels',
      event.channels,
      10,
      CHANNEL,
      '1 to 128 letters, digits or any of _ . : + @ / -',
    ),
    tags: checkedList(
      'tags',
      event.tags,
      10,
      TAG,
      '1 to 255 characters, with no control character, and no space at either end',
    ),
    deliver_at: checkedDueTime(event.deliver_at),
  };
  const data = dataAsJson(event.data);
  const json = `${JSON.stringify(fields).slice(0, -1)},"data":${data}}`;
  const bytes = utf8.encode(json).length;
  if (bytes > MAX_EVENT_BYTES) {
    throw new InvalidEventError('size', `is ${bytes} bytes, over the limit of 1 MiB`);
  }
  if (tenants && tenants.length * utf8.encode(data).length > MAX_BYTES_FOR_ALL_TENANTS) {
    throw new InvalidEventError(
      'size',
      `is over the limit of 16 MiB for all ${tenants.length} tenants together`,
    );
  }
  return { id: fields.id, key: fields.key, json, bytes };
}

function checkedName(field: string, name: unknown, reservedPrefix?: string): string {
  if (typeof name !== 'string' || !NAME.test(name)) {
    throw new InvalidEventError(field, `must be ${NAME_IN_WORDS}`);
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

/** Without repeats. Undefined if it is empty. */
function checkedList(
  field: string,
  list: unknown,
  most: number,
  form: RegExp,
  inWords: string,
): string[] | undefined {
  if (list === undefined || list === null) return undefined;
  if (!Array.isArray(list)) throw new InvalidEventError(field, 'must be a list of strings');
  const items = [...new Set<unknown>(list)];
  if (items.length > most) throw new InvalidEventError(field, `may have at most ${most} items`);
  if (!items.every((item): item is string => typeof item === 'string' && form.test(item))) {
    throw new InvalidEventError(field, `must each be ${inWords}`);
  }
  return items.length > 0 ? items : undefined;
}

function checkedTenants({ tenant, tenants }: EventOf): string[] | undefined {
  const names = checkedList('tenants', tenants, 100, NAME, NAME_IN_WORDS);
  if (names && tenant) {
    throw new InvalidEventError('tenants', 'cannot be given with tenant; give only one of them');
  }
  // Otherwise an event that is meant for nobody would go to the default tenant.
  if (tenants && !names && !tenant) throw new InvalidEventError('tenants', 'must name a tenant');
  return names;
}

function checkedDueTime(time: Date | string | null | undefined): string | undefined {
  if (time === undefined || time === null) return undefined;
  const text = checkedTime('deliver_at', time);
  if (Date.parse(text) <= Date.now() + MAX_AHEAD_MS) return text;
  throw new InvalidEventError('deliver_at', 'may be at most 90 days ahead');
}

/** The SDK has none of Hookline's code, so it takes only spellings that every version of Hookline does. */
function checkedTime(field: string, time: Date | string | number): string {
  const isSeconds = typeof time === 'number' && time < FIRST_EPOCH_IN_MILLISECONDS;
  const text = typeof time === 'string' ? time : new Date(isSeconds ? time * 1000 : time).toJSON();
  const day = TIME.test(text) && !Number.isNaN(Date.parse(text)) ? text.slice(0, 10) : undefined;
  // `Date` takes 30 February for a day in March.
  if (day && new Date(day).toJSON().startsWith(day)) return text;
  throw new InvalidEventError(
    field,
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
