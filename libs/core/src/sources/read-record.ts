import { matchesType } from '../endpoint/matching.js';
import {
  assembleEvent,
  fieldValue,
  type EventDefaults,
  type EventField,
  type Found,
  type WebhookEvent,
} from '../event/envelope.js';
import { InvalidEvent, Unreadable } from '../event/invalid-event.js';
import { Json } from '../event/json.js';
import { FORMATS } from './formats.js';
import { describeLocation, type Location } from './location.js';
import { RecordView, type Decode, type FieldReader, type SourceRecord } from './record-view.js';
import type { Source } from './source.js';

/** A record that is left out on purpose. */
export class Skipped {
  constructor(readonly reason: string) {}
}

const TOMBSTONE = new Skipped('its value is null');

export function readRecord(
  record: SourceRecord,
  source: Source,
  defaults: EventDefaults,
  decode: Decode,
): WebhookEvent | InvalidEvent | Skipped {
  // A CloudEvent in binary mode may have no data.
  if (!record.value && !record.headers.has('ce_specversion')) return TOMBSTONE;
  const format = FORMATS[source.format];
  const view = new RecordView(record, format, decode);
  let usualFields: FieldReader | undefined;
  const read: FieldReader = (field) => {
    if (field === 'data' && source.data) return dataOf(view, source.data);
    const places = field === 'data' ? undefined : source.fields[field];
    return places ? firstOf(view, field, places) : (usualFields ??= format.fieldsOf(view))(field);
  };

  // The type comes first, since a record that is skipped need have nothing else.
  const type = typeOf(read, source);
  if (type instanceof Skipped) return type;
  const readPublic: FieldReader = (field) => (field === 'type' && type !== undefined ? type : read(field));
  return assembleEvent(readPublic, defaults, source.idPrefix);
}

/** Undefined if there is nothing to change. A type that cannot be read is reported with the rest of the event. */
function typeOf(read: FieldReader, source: Source): string | Skipped | undefined {
  const { rename, skip, types } = source;
  if (!rename && !skip && !types) return undefined;
  let internal: unknown;
  try {
    internal = fieldValue('type', read('type'));
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
  }
  // A code such as 3 is a type only by its public name.
  if (
    typeof internal === 'number' &&
    (rename?.has(String(internal)) === true || skip?.includes(String(internal)))
  ) {
    return publicType(String(internal), source);
  }
  return typeof internal === 'string' ? publicType(internal, source) : undefined;
}

function publicType(internal: string, { rename, skip, types }: Source): string | Skipped {
  const type = rename?.get(internal) ?? internal;
  if (skip?.some((pattern) => matchesType(pattern, internal) || matchesType(pattern, type))) {
    return new Skipped(`${type} is listed under skip`);
  }
  const isPublic = types?.some((pattern) => matchesType(pattern, type)) ?? true;
  return isPublic ? type : new Skipped(`${type} is not listed under types`);
}

/** No default stands in for a tenant or an id that was placed, since that could misdirect or repeat an event. */
function firstOf(view: RecordView, field: EventField, places: Location[]): Found | undefined {
  for (const place of places) {
    const isWholeKey = field === 'key' && place.in === 'key' && place.path.length === 0;
    const found = isWholeKey ? view.orderingKey() : view.find(place);
    if (fieldValue(field, found) !== undefined) return found;
  }
  if (field !== 'tenant' && field !== 'type' && field !== 'id') return undefined;
  throw Unreadable.inField(
    field,
    `is missing: there is nothing at ${places.map(describeLocation).join(' or ')}`,
  );
}

/** Of a list of fields, one that is absent is left out. */
function dataOf(view: RecordView, data: NonNullable<Source['data']>): Found {
  if (!Array.isArray(data)) {
    const found = view.find(data);
    if (found === undefined) {
      throw Unreadable.inField('data', `is missing: there is nothing at ${describeLocation(data)}`);
    }
    return found;
  }
  const members = data.flatMap(([name, place]) => {
    const found = view.find(place);
    if (found === undefined) return [];
    return `${JSON.stringify(name)}:${typeof found === 'string' ? JSON.stringify(found) : found.bytes.toString()}`;
  });
  if (members.length === 0) throw Unreadable.inField('data', 'is missing: the record has none of its fields');
  return Json.read(Buffer.from(`{${members.join()}}`), 'the data');
}
