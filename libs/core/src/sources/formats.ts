import { envelopeCandidates, type FieldReader } from '../event/envelope.js';
import { choose, type Written } from '../event/field-names.js';
import { unlessUnreadable } from '../event/invalid-event.js';
import { Json } from '../event/json.js';
import { cloudEventFields, type AttributeDecoder } from './cloud-events.js';
import { connectPayload } from './connect-json.js';
import { debeziumFields } from './debezium-outbox.js';
import type { Dialect, RecordView } from './record-view.js';
import type { Source, SourceFormat } from './source.js';
import { tenantOf, tenantsIn } from './tenant.js';

interface Format extends Dialect {
  /** Where the fields stand that a source does not place itself. */
  fieldsOf(view: RecordView, source: Source): FieldReader;
}

/** Hookline's envelope, or a CloudEvent. HTTP and Kafka differ only in how a header holds an attribute. */
export function envelopeFields(view: RecordView, decodeAttribute?: AttributeDecoder): FieldReader {
  const cloudEvent = cloudEventFields(view, decodeAttribute);
  if (cloudEvent) return cloudEvent;
  const candidates = envelopeCandidates(view.value);
  return (field) => (field === 'tenant' ? tenantOf(view, candidates) : choose(candidates, field));
}

/** Plain JSON. An `id` member usually names the entity and not the event, so it is used only if the source says so. */
function plainFields(view: RecordView): FieldReader {
  return (field) => {
    if (field === 'data') return { name: field, found: view.value };
    if (field !== 'tenant') return undefined;
    // If a header names the tenant, an unreadable value is refused later, as `data`, so the rejection has a tenant.
    const value = view.header('tenant') === undefined ? view.value : unlessUnreadable(() => view.value);
    if (!value) return tenantOf(view, []);
    const payload = connectPayload(value);
    return tenantOf(view, payload ? tenantsIn(payload, 'value.payload.') : tenantsIn(value, 'value.'));
  };
}

/** An outbox's payload is often a string. */
function unwrapConnect(json: Json): Json {
  return (connectPayload(json) ?? json).unquoted();
}

function springFields(view: RecordView): FieldReader {
  const plain = plainFields(view);
  return (field) => (field === 'type' ? springType(view.header('__TypeId__')) : plain(field));
}

/** A class without its package and outer classes. A mapped name, such as order.created, stays whole. */
function springType(typeId: string | undefined): Written {
  const name = 'header.__TypeId__';
  if (typeId === undefined) return { name, found: Json.of(null) };
  const last = typeId.slice(Math.max(typeId.lastIndexOf('.'), typeId.lastIndexOf('$')) + 1);
  const isClass = /^[A-Z]/.test(last) && /^[a-z_]|\$/.test(typeId);
  return { name, found: isClass ? last : typeId, fullText: typeId };
}

export const FORMATS: Record<SourceFormat, Format> = {
  envelope: { fieldsOf: (view) => envelopeFields(view) },
  json: { fieldsOf: plainFields },
  // Its fields depend on which of the source's `changes` fits, so `readChange` gives them.
  debezium: { fieldsOf: () => () => undefined, unwrap: unwrapConnect, quotesText: true },
  'debezium-outbox': { fieldsOf: debeziumFields, unwrap: unwrapConnect, quotesText: true },
  spring: { fieldsOf: springFields, quotesText: true },
};
