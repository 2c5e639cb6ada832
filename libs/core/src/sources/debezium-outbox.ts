import type { FieldReader } from '../event/envelope.js';
import { choose, FieldNames, isNull, textOf, type Candidate, type Written } from '../event/field-names.js';
import { Unreadable } from '../event/invalid-event.js';
import type { Json } from '../event/json.js';
import { usesIn } from './data-mapping.js';
import type { RecordView } from './record-view.js';
import type { Source } from './source.js';
import { tenantOf, tenantsIn } from './tenant.js';

/** The columns that outbox tables usually have. */
const COLUMNS = {
  eventType: ['eventType'],
  type: ['type'],
  id: ['id'],
  other: [
    ...['tenant', 'tenant_id', 'aggregate_id', 'aggregate_type'],
    ...['timestamp', 'created_at', 'occurred_at', 'trace_id', 'tracingspancontext'],
  ],
};
type Column = keyof typeof COLUMNS;
const COLUMN_NAMES = new FieldNames(COLUMNS, { id: ['event_id'] });

/**
 * Debezium's outbox router writes the payload as the value. If columns are placed in the envelope, the value is an
 * object of `payload` and then those columns.
 */
export function debeziumFields(view: RecordView, source: Source): FieldReader {
  const { value } = view;
  const inHeaders = view.headerCandidates(COLUMN_NAMES).filter(({ found }) => found !== '');
  const inner = value.member('payload')?.unquoted();
  const enveloped = inner && isEnvelope(value, inner, inHeaders, source) ? inner : undefined;
  const columns = enveloped ? COLUMN_NAMES.candidatesIn(value, 'value.') : [];
  return (field) => {
    switch (field) {
      case 'id':
        // A header that the outbox's record had already comes before the router's own.
        return (
          inHeaders.findLast(({ name }) => name === 'header.id') ??
          choose(columns, 'id') ??
          choose(inHeaders, 'id')
        );
      case 'type':
        return typeIn([...inHeaders, ...columns]) ?? topicType(view);
      case 'tenant':
        return outboxTenant(view, inner, enveloped !== undefined);
      case 'key':
        return view.orderingKey();
      case 'data':
        return { name: field, found: enveloped ?? value };
      default:
        return undefined;
    }
  };
}

/** Tells the envelope from a payload that has a member named `payload`. @throws Unreadable if it could be either. */
function isEnvelope(value: Json, inner: Json, inHeaders: Candidate<Column>[], source: Source): boolean {
  // Debezium never writes its envelope as a JSON string.
  if (value.wasQuoted) return false;
  const columns = COLUMN_NAMES.candidatesIn(value);
  if (columns.some(({ name }) => name === 'eventType')) return true;
  const isPayloadFirst = value.members[0]?.name === 'payload';
  if (inner.wasQuoted && isPayloadFirst) return true;

  // A column that is placed in a header too has the same value there.
  const [headerType, ownType] = [typeIn(inHeaders), typeIn(columns)];
  const disagree = (a?: Written, b?: Written): boolean => !!a && !!b && textOf(a.found) !== textOf(b.found);
  const headerId = inHeaders.findLast(({ field }) => field === 'id');
  if (disagree(headerType, ownType)) return false;
  const givesType = ownType !== undefined && headerType === undefined;
  if (!givesType && disagree(headerId, choose(columns, 'id'))) return false;

  const hasOnlyColumns = columns.length > 0 && columns.length === value.members.length - 1;
  if (hasOnlyColumns) return isPayloadFirst || givesType || inner.wasQuoted;
  if (!givesType || !inner.isContainer) return false;
  const uses = [source, ...(source.mappings ?? [])].flatMap(({ data }) => usesIn(data));
  if (uses.length > 0) return uses.some(({ place }) => place.in === 'value' && place.path[0] === 'payload');
  throw Unreadable.inField(
    'value',
    "could be Debezium's envelope, or a payload with its own payload and type; say which with data: value.payload or data: value",
  );
}

function typeIn(candidates: Candidate<Column>[]): Written | undefined {
  return [choose(candidates, 'eventType'), choose(candidates, 'type')].find(
    (type) => type && !isNull(type.found),
  );
}

function topicType({ record }: RecordView): Written {
  return { name: 'topic', found: record.topic.replace(/^.*outbox\.event\./, '') };
}

function outboxTenant(view: RecordView, inner: Json | undefined, isInEnvelope: boolean): Written | undefined {
  const inInner = inner ? tenantsIn(inner, 'value.payload.') : [];
  const tenant = tenantOf(view, [...tenantsIn(view.value, 'value.'), ...(isInEnvelope ? inInner : [])]);
  // This may be an envelope after all, so the default tenant must not get it.
  const doubtful = tenant && !isNull(tenant.found) ? undefined : inInner.find(({ found }) => !isNull(found));
  if (!doubtful) return tenant;
  throw Unreadable.inField(
    doubtful.name,
    "may be the tenant or a field of the payload; set the source's tenant",
  );
}
