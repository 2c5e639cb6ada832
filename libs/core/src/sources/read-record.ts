import { isListField } from '../event/audience.js';
import {
  assembleEvent,
  fieldValue,
  type EventDefaults,
  type EventField,
  type FieldReader,
  type WebhookEvent,
} from '../event/envelope.js';
import { agreed, isNull, textOf, type Written } from '../event/field-names.js';
import { InvalidEvent, Unreadable, unlessUnreadable } from '../event/invalid-event.js';
import { matchesType } from '../patterns.js';
import { hasCloudEventHeaders } from './cloud-events.js';
import { omissionName } from './data-mapping.js';
import { readChange, type ChangeEvent } from './debezium/read-change.js';
import { FORMATS } from './formats.js';
import type { Location } from './location.js';
import { DataMapper } from './map-data.js';
import { mappingOf, usesOf, type Mapping, type TypeMapping } from './mapping.js';
import { joinedList } from './placed-lists.js';
import { RecordView, type Decode, type SourceRecord } from './record-view.js';
import { Skipped, TOMBSTONE } from './skipped.js';
import { omitsFields, type Source } from './source.js';

export { Skipped };

export function readRecord(
  record: SourceRecord,
  source: Source,
  defaults: EventDefaults,
  decode: Decode,
): WebhookEvent | InvalidEvent | Skipped {
  const reading = readingOf(record, source, decode);
  if (reading instanceof Skipped || reading instanceof InvalidEvent) return reading;
  const { read, change, ofType } = reading;
  if (!change) {
    const event = assembleEvent(read, defaults, source.idPrefix);
    // Reading may have stopped before the key that the source places, and the Kafka key may be private.
    const hasKafkaKey = event instanceof InvalidEvent && event.subject.key === defaults.key;
    if (hasKafkaKey && (ofType ?? source).fields.key && omitsFields(source)) event.subject.key = null;
    return event;
  }
  // The Kafka key holds columns, which the source may leave out.
  const key = change.fields('key');
  return assembleEvent(
    read,
    { ...defaults, key: key ? Buffer.from(textOf(key.found)) : null },
    source.idPrefix,
  );
}

/** How a record fits the mapping for its type. */
export interface MappingFit {
  /** Its name under `mappings`, unless it is the source's own. */
  mapping?: string;
  /** The places and omissions at which the record has nothing. Left out if no mapping could be chosen. */
  unmatched?: string[];
}

export function mappingFit(record: SourceRecord, source: Source, decode: Decode): MappingFit {
  const reading = readingOf(record, source, decode);
  if (reading instanceof Skipped || reading instanceof InvalidEvent) return {};
  const { view, ofType } = reading;
  const mapping = ofType ?? source;
  const mapper = new DataMapper((place) => unlessUnreadable(() => view.find(place)));
  const { data } = mapping;
  if (data) unlessUnreadable(() => mapper.textOf(data));
  const unmatched = usesOf(mapping).flatMap(({ place, omissions }) => {
    const isFound =
      mapper.matched.has(place.written) || unlessUnreadable(() => view.find(place)) !== undefined;
    // An insert has no old values.
    if (!isFound) return place.in === 'before' && !view.rows.before ? [] : place.written;
    return omissions
      .map((omission) => omissionName(place, omission))
      .filter((name) => !mapper.matched.has(name));
  });
  return { mapping: ofType?.type, unmatched: [...new Set(unmatched)] };
}

/** The places of a record's outermost fields, or of its columns. They can be shown where its values cannot. */
export function placesIn(record: SourceRecord, source: Source, decode: Decode): string[] {
  const view = new RecordView(record, FORMATS[source.format], decode, source.keyFormat);
  const inValue = unlessUnreadable(() => {
    const { value } = view;
    const rows = source.changes ? [value.member('after'), value.member('before')] : [];
    const row = rows.find((json) => json?.kind === 'object');
    return (row ?? value).members.map(({ name }) => `${row ? 'row' : 'value'}.${name}`);
  });
  return [...Array.from(record.headers, ([name]) => `header.${name}`), ...(inValue ?? [])];
}

interface Reading {
  view: RecordView;
  read: FieldReader;
  ofType?: TypeMapping;
  change?: ChangeEvent;
}

/** The type comes first, since it chooses the mapping, and a record that is skipped need have nothing else. */
function readingOf(record: SourceRecord, source: Source, decode: Decode): Reading | InvalidEvent | Skipped {
  // A CloudEvent in binary mode may have no data.
  if (!record.value && !hasCloudEventHeaders(record.headers)) return TOMBSTONE;
  const format = FORMATS[source.format];
  const view = new RecordView(record, format, decode, source.keyFormat);
  let change: ChangeEvent | Skipped | undefined;
  try {
    change = source.changes && readChange(view, source, source.changes);
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    return error.invalid;
  }
  if (change instanceof Skipped) return change;

  let usualFields = change?.fields;
  const readBy = ({ fields, data }: Mapping, field: EventField): Written | undefined => {
    if (field === 'data' && data) {
      return { name: field, found: new DataMapper((place) => view.find(place)).dataOf(data) };
    }
    const places = field === 'data' ? undefined : fields[field];
    if (places && isListField(field)) return joinedList(view, field, places);
    // A source that places one of these two leaves the other to the producer's own use.
    if ((field === 'tenant' && fields.tenants?.length) || (field === 'tenants' && fields.tenant)) {
      return undefined;
    }
    const written = places
      ? firstOf(view, field, places)
      : (usualFields ??= format.fieldsOf(view, source))(field);
    return written ?? (field === 'key' && source.keyFormat ? view.orderingKey() : undefined);
  };

  const type = typeOf((field) => readBy(source, field), source);
  if (type instanceof Skipped) return type;
  const ofType = type && mappingOf(source, textOf(type.found));
  // Otherwise a producer's new type would go out whole.
  const isUnmapped = type && source.mappings && !ofType && !source.data;
  const problem = isUnmapped
    ? Unreadable.inField('type', 'fits nothing under mappings; add it there, or list it under skip')
    : change?.problem;
  const read: FieldReader = (field) => {
    if (field === 'type' && type) return type;
    if (field === 'data' && problem) throw problem;
    return readBy(ofType ?? source, field);
  };
  return { view, read, ofType, change };
}

/** Applies the source's `rename`, `skip` and `types`. Undefined if nothing depends on the type, or it cannot be read. */
function typeOf(read: FieldReader, { rename, skip, types, mappings }: Source): Written | Skipped | undefined {
  if (!rename && !skip && !types && !mappings) return undefined;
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
