import { isUtf8 } from 'node:buffer';
import { hash } from 'node:crypto';
import { fieldValue, type Found } from '../event/envelope.js';
import { Unreadable } from '../event/invalid-event.js';
import { Json } from '../event/json.js';
import type { FieldReader, RecordView } from './record-view.js';

type Attribute = (name: string) => Found | undefined;

/** Undefined if the record is not a CloudEvent, in either mode. */
export function cloudEventFields(view: RecordView): FieldReader | undefined {
  const contentType = (view.header('content-type') ?? view.header('Content-Type'))?.toLowerCase();
  const isStructured = contentType?.startsWith('application/cloudevents') === true;
  if (!isStructured && view.header('ce_specversion') !== undefined) {
    return fieldsOf(
      (name) => view.header(`ce_${name}`),
      () => binaryData(view, contentType ?? view.header('ce_datacontenttype')),
    );
  }
  // Tools such as kcat set no header.
  if (!isStructured && !view.value.has('specversion')) return undefined;
  if (view.value.kind !== 'object') {
    throw Unreadable.because('a structured CloudEvent must be one JSON object');
  }
  return fieldsOf(
    (name) => view.value.member(name),
    () => structuredData(view.value),
  );
}

function fieldsOf(attribute: Attribute, data: () => Json): FieldReader {
  return (field) => {
    switch (field) {
      case 'id':
        return idOf(attribute);
      case 'tenant':
        return attribute('tenant') ?? attribute('tenantid');
      case 'key':
        return attribute('partitionkey');
      case 'created_at':
        return attribute('time');
      case 'api_version':
        return attribute('apiversion');
      case 'type':
        return attribute('type');
      case 'data':
        return data();
    }
  };
}

/** A CloudEvent's id is unique only within its source. */
function idOf(attribute: Attribute): string {
  const parts = ['source', 'id'].map((name) => {
    const text = fieldValue('id', attribute(name));
    if (typeof text !== 'string' || text === '') {
      throw Unreadable.inField(name, 'is required in a CloudEvent');
    }
    return text;
  });
  return `evt_${hash('sha256', JSON.stringify(parts)).slice(0, 32)}`;
}

function binaryData(view: RecordView, contentType = 'application/json'): Json {
  const { value } = view.record;
  if (!value?.length) return Json.of(null);
  // A first byte of 0 names a schema.
  return isJson(contentType) || value[0] === 0 ? view.value : textOf(value);
}

function structuredData(event: Json): Json {
  // Some libraries write both, with the bytes as an object in `data`.
  const base64 = event.member('data_base64')?.value;
  if (typeof base64 !== 'string') return event.member('data') ?? Json.of(null);
  const bytes = Buffer.from(base64, 'base64');
  return isJson(String(event.member('datacontenttype')?.value))
    ? Json.read(bytes, 'data_base64')
    : textOf(bytes);
}

function isJson(contentType: string): boolean {
  return /[/+]json\b/i.test(contentType);
}

function textOf(bytes: Buffer): Json {
  if (!isUtf8(bytes)) throw Unreadable.inField('data', 'is neither JSON nor text');
  return Json.of(bytes.toString());
}
