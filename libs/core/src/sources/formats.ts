import { envelopeField, type Found } from '../event/envelope.js';
import type { Json } from '../event/json.js';
import { cloudEventFields } from './cloud-events.js';
import type { Dialect, FieldReader, RecordView } from './record-view.js';
import type { SourceFormat } from './source.js';

interface Format extends Dialect {
  /** Where the fields stand that a source does not place itself. */
  fieldsOf(view: RecordView): FieldReader;
}

/** A record's own `id` is its entity's, and not its event's, so it is never taken unasked. */
function plainFields(view: RecordView): FieldReader {
  return (field) => {
    if (field === 'tenant') return view.header('tenant') ?? view.value.member('tenant');
    return field === 'data' ? view.value : undefined;
  };
}

/** Kafka Connect's JSON converter can wrap a value with its schema, and an outbox's payload is often a string. */
function unwrapConnect(json: Json): Json {
  const isWrapped = json.members.length === 2 && json.has('schema');
  return ((isWrapped ? json.member('payload') : undefined) ?? json).unquoted();
}

function debeziumFields(view: RecordView): FieldReader {
  const { value } = view;
  // With columns placed in the envelope, the payload stands beside them.
  const written = value.member('payload');
  const inner = written?.unquoted();
  const isEnvelope = inner !== undefined && (inner !== written || value.has('eventType'));
  const payload = isEnvelope ? inner : value;
  const placed = (name: string): Found | undefined =>
    view.header(name) ?? (isEnvelope ? value.member(name) : undefined);
  return (field) => {
    switch (field) {
      case 'id':
        return view.header('id');
      case 'type':
        return placed('eventType') ?? placed('type') ?? view.record.topic.replace(/^.*outbox\.event\./, '');
      case 'tenant':
        return placed('tenant') ?? payload.member('tenant');
      case 'key':
        return view.orderingKey();
      default:
        return field === 'data' ? payload : undefined;
    }
  };
}

function springFields(view: RecordView): FieldReader {
  const plain = plainFields(view);
  return (field) => (field === 'type' ? simpleName(view.header('__TypeId__')) : plain(field));
}

/** A class without its package and outer classes. A mapped name, such as order.created, stays whole. */
function simpleName(typeId: string | undefined): string | undefined {
  const last = typeId?.slice(Math.max(typeId.lastIndexOf('.'), typeId.lastIndexOf('$')) + 1);
  return /^[A-Z]/.test(last ?? '') && /^[a-z_]|\$/.test(typeId ?? '') ? last : typeId;
}

export const FORMATS: Record<SourceFormat, Format> = {
  envelope: { fieldsOf: (view) => cloudEventFields(view) ?? ((field) => envelopeField(view.value, field)) },
  json: { fieldsOf: plainFields },
  'debezium-outbox': { fieldsOf: debeziumFields, unwrap: unwrapConnect, quotesText: true },
  spring: { fieldsOf: springFields, quotesText: true },
};
