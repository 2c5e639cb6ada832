import { isListField } from '../event/audience.js';
import {
  assembleEvent,
  fieldValue,
  type EventDefaults,
  type EventField,
  type FieldReader,
  type WebhookEvent,
} from '../event/envelope.js';
import { agreed, isNull, type Found, type Written } from '../event/field-names.js';
import { InvalidEvent, Unreadable, unlessUnreadable } from '../event/invalid-event.js';
import { Json } from '../event/json.js';
import { matchesType } from '../patterns.js';
import { hasCloudEventHeaders } from './cloud-events.js';
import { FORMATS } from './formats.js';
import type { Location } from './location.js';
import { joinedList } from './placed-lists.js';
import { RecordView, type Decode, type SourceRecord } from './record-view.js';
import { placesOf, type Source } from './source.js';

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
  if (!record.value && !hasCloudEventHeaders(record.headers)) return TOMBSTONE;
  const format = FORMATS[source.format];
  const view = new RecordView(record, format, decode, source.keyFormat);
  let usualFields: FieldReader | undefined;
  const read: FieldReader = (field) => {
    if (field === 'data' && source.data) return { name: field, found: dataOf(view, source.data) };
    const places = field === 'data' ? undefined : source.fields[field];
    if (places && isListField(field)) return joinedList(view, field, places);
    // A source that places one of these two leaves the other to the producer's own use.
    if (
      (field === 'tenant' && source.fields.tenants?.length) ||
      (field === 'tenants' && source.fields.tenant)
    )
      return undefined;
    const written = places
      ? firstOf(view, field, places)
      : (usualFields ??= format.fieldsOf(view, source))(field);
    return written ?? (field === 'key' && source.keyFormat ? view.orderingKey() : undefined);
  };

  // The type comes first, since a record that is skipped need have nothing else.
  const type = typeOf(read, source);
  if (type instanceof Skipped) return type;
  const readPublic: FieldReader = (field) => (field === 'type' && type !== undefined ? type : read(field));
  return assembleEvent(readPublic, defaults, source.idPrefix);
}

/** The places of a source at which this record has nothing. */
export function unmatchedPlaces(record: SourceRecord, source: Source, decode: Decode): string[] {
  const view = new RecordView(record, FORMATS[source.format], decode, source.keyFormat);
  const unmatched = placesOf(source).filter(
    (place) => unlessUnreadable(() => view.find(place)) === undefined,
  );
  return [...new Set(unmatched.map((place) => place.written))];
}

/** Applies the source's `rename`, `skip` and `types`. Undefined if it has none of them, or the type cannot be read. */
function typeOf(read: FieldReader, { rename, skip, types }: Source): Written | Skipped | undefined {
  if (!rename && !skip && !types) return undefined;
  const written = unlessUnreadable(() => read('type'));
  const value = fieldValue('type', written?.found);
  if (!written || (typeof value !== 'string' && typeof value !== 'number')) return undefined;

  const internal = String(value);
  const fullName = written.fullText ?? internal;
  const renamed = rename?.get(fullName) ?? rename?.get(internal);
  const type = renamed ?? internal;
  if (skip?.some((pattern) => [type, internal, fullName].some((name) => matchesType(pattern, name)))) {
    return new Skipped(`${type} is listed under skip`);
  }
  // A numeric type such as 3 is valid only if `rename` gives it a name.
  if (typeof value === 'number' && renamed === undefined) return undefined;
  const isPublic = types?.some((pattern) => matchesType(pattern, type)) ?? true;
  return isPublic ? { name: written.name, found: type } : new Skipped(`${type} is not listed under types`);
}

/**
 * The first of the places that has a value. A missing tenant or id is refused: a default could misdirect or repeat it.
 */
function firstOf(view: RecordView, field: EventField, places: Location[]): Written | undefined {
  for (const place of places) {
    const written = writtenAt(view, field, place);
    if (written && !isNull(written.found)) return written;
  }
  if (field !== 'tenant' && field !== 'type' && field !== 'id') return undefined;
  throw Unreadable.inField(
    field,
    `is missing: there is nothing at ${places.map((place) => place.written).join(' or ')}`,
  );
}

function writtenAt(view: RecordView, field: EventField, place: Location): Written | undefined {
  if (field === 'key' && place.in === 'key' && place.path.length === 0) return view.orderingKey();
  const found = view.find(place);
  if (found === undefined) return undefined;
  // Of a repeated header the last counts, but two tenants leave it open whose event this is.
  if (field === 'tenant' && place.in === 'header') return agreed(view.headersNamed(place.name));
  return { name: place.written, found };
}

/** Builds `data` from one place or from a list of fields. Fields that the record lacks are left out. */
function dataOf(view: RecordView, data: NonNullable<Source['data']>): Found {
  if (!Array.isArray(data)) {
    const found = view.find(data);
    if (found === undefined) {
      throw Unreadable.inField('data', `is missing: there is nothing at ${data.written}`);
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
