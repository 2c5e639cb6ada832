import { hash } from 'node:crypto';
import { isListField, jsonListIn, jsonListOf, splitAtCommas } from '../event/audience.js';
import { fieldValue, type FieldReader } from '../event/envelope.js';
import { FieldNames, choose, type Candidate, type Written } from '../event/field-names.js';
import { Unreadable } from '../event/invalid-event.js';
import { binaryData, structuredData } from './cloud-event-data.js';
import { withoutJsonQuotes, type RecordHeaders, type RecordView } from './record-view.js';
import { tenantOf, tenantsIn } from './tenant.js';

const ATTRIBUTES = {
  specversion: ['specversion'],
  source: ['source'],
  id: ['id'],
  type: ['type'],
  tenant: ['tenant', 'tenantid'],
  key: ['partitionkey'],
  created_at: ['time'],
  api_version: ['apiversion'],
  datacontenttype: ['datacontenttype'],
  tenants: ['tenants'],
  channels: ['channels'],
  tags: ['tags'],
  deliver_at: ['deliverat'],
};
type Attribute = keyof typeof ATTRIBUTES;

const ATTRIBUTE_NAMES = new FieldNames(ATTRIBUTES, { key: ['key'], created_at: ['created_at'] });

/** Kafka's binding has `ce_` and HTTP's has `ce-`, which Spring writes to Kafka too. A bridge keeps AMQP's prefix. */
const HEADER_PREFIX = /^(ce[-_]|cloudEvents[_:])/i;
const VERSION_HEADER = new RegExp(`${HEADER_PREFIX.source}specversion$`, 'i');

/** Spring's `contentType` can also hold a Java object as JSON, or call bytes a stream whatever they hold. */
const SPRING_MEDIA_TYPE = /^\w+\/(?!octet-stream)/;

/** Turns a header's text into the attribute's. @throws Unreadable */
export type AttributeDecoder = (text: string, name: string) => string;

export function hasCloudEventHeaders(headers: RecordHeaders): boolean {
  for (const [name, value] of headers) if (value?.length && VERSION_HEADER.test(name)) return true;
  return false;
}

/** In lower case. */
export function contentTypeOf(headers: RecordHeaders): string | undefined {
  let standard: Buffer | undefined;
  for (const [name, value] of headers) if (value?.length && /^content-type$/i.test(name)) standard = value;
  const bytes = standard ?? headers.get('contentType');
  if (!bytes) return undefined;
  const type = withoutJsonQuotes(bytes.toString()).toLowerCase();
  return standard || SPRING_MEDIA_TYPE.test(type) ? type : undefined;
}

/**
 * Undefined if the record is not a CloudEvent, in either mode. By default a header's quotes are removed, since Spring
 * writes a URI or a time as JSON.
 */
export function cloudEventFields(
  view: RecordView,
  decodeAttribute: AttributeDecoder = withoutJsonQuotes,
): FieldReader | undefined {
  const { headers } = view.record;
  const inHeaders = headerAttributes(headers, decodeAttribute);
  const contentType = contentTypeOf(headers);
  const saysStructured = contentType?.startsWith('application/cloudevents') === true;

  // A structured event may repeat its attributes in headers, and a binary one may be given the structured type.
  if (hasCloudEventHeaders(headers) && !(saysStructured && view.value.has('specversion'))) {
    const dataType = contentType ?? (choose(inHeaders, 'datacontenttype')?.found as string | undefined);
    const data = (): Written => ({ name: 'data', found: binaryData(view, dataType) });
    return fieldsOf(view, inHeaders, data, HEADER_PREFIX.exec(inHeaders[0]?.name ?? '')?.[0]);
  }
  // Tools such as kcat set no header.
  if (saysStructured || view.value.has('specversion')) {
    if (view.value.kind !== 'object') {
      throw Unreadable.because('a structured CloudEvent must be one JSON object');
    }
    const outside = inHeaders.filter(({ field }) => field === 'tenant' || isAudience(field));
    // A library's own object, written as JSON, has its extensions in one member.
    const extensions = view.value.member('extensions');
    if (extensions) {
      outside.push(
        ...ATTRIBUTE_NAMES.candidatesIn(extensions, 'extensions.').filter(({ field }) => isAudience(field)),
        ...tenantsIn(extensions, 'extensions.').map((tenant) => ({ ...tenant, isRespelt: false })),
      );
    }
    const data = (): Written => ({ name: 'data', found: structuredData(view.value) });
    return fieldsOf(view, [...ATTRIBUTE_NAMES.candidatesIn(view.value), ...outside], data);
  }
  const type = inHeaders.find(({ field }) => field === 'type');
  if (!type) return undefined;
  throw Unreadable.inField(type.name.replace(/type$/i, 'specversion'), `is required beside ${type.name}`);
}

/**
 * An empty header counts as missing. An empty tenant is kept and refused, or the default tenant would get the event.
 */
function headerAttributes(headers: RecordHeaders, decode: AttributeDecoder): Candidate<Attribute>[] {
  const attributes: Candidate<Attribute>[] = [];
  for (const [name, value] of headers) {
    const meaning =
      HEADER_PREFIX.test(name) && ATTRIBUTE_NAMES.meaningOf(name.replace(HEADER_PREFIX, '').toLowerCase());
    if (!meaning || !value || (value.length === 0 && !meaning.field.startsWith('tenant'))) continue;
    attributes.push({ ...meaning, name, found: decode(value.toString(), name) });
  }
  return attributes;
}

function fieldsOf(
  view: RecordView,
  attributes: Candidate<Attribute>[],
  data: () => Written,
  prefix = '',
): FieldReader {
  const required = (attribute: Attribute): Written => {
    const written = choose(attributes, attribute);
    if (written && (fieldValue('id', written.found) ?? '') !== '') return written;
    throw Unreadable.inField(prefix + attribute, 'is required in a CloudEvent');
  };
  return (field) => {
    switch (field) {
      case 'id':
        return { name: field, found: idOf(required('source'), required('id')) };
      case 'type':
        return required(field);
      case 'tenant':
        return tenantOf(view, attributes);
      case 'data':
        return data();
      case 'tenants':
      case 'channels':
      case 'tags':
        return asList(choose(attributes, field));
      default:
        return choose(attributes, field);
    }
  };
}

/** These are taken wherever they stand, since the event would otherwise go to the wrong receivers, or early. */
function isAudience(attribute: Attribute): boolean {
  return isListField(attribute) || attribute === 'deliver_at';
}

/** An attribute cannot be a list, so its text holds one: with commas between the items, or as JSON. */
function asList(written: Written | undefined): Written | undefined {
  if (!written) return undefined;
  const { name, found } = written;
  const isText = typeof found === 'string' || found.kind === 'string';
  return isText ? { name, found: jsonListIn(found) ?? jsonListOf(splitAtCommas(found)) } : written;
}

/** A CloudEvent's id is unique only within its source. */
function idOf(...sourceAndId: Written[]): string {
  const parts = sourceAndId.map(({ name, found }) => {
    const text = fieldValue('id', found);
    if (typeof text !== 'string') throw Unreadable.inField(name, 'must be a string');
    return text;
  });
  return `evt_${hash('sha256', JSON.stringify(parts)).slice(0, 32)}`;
}
