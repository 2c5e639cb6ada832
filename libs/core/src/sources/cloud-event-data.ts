import { isDeepStrictEqual } from 'node:util';
import { choose, FieldNames, textOf } from '../event/field-names.js';
import { Unreadable } from '../event/invalid-event.js';
import { Json } from '../event/json.js';
import type { RecordView } from './record-view.js';

const DATA_NAMES = new FieldNames({ data: ['data'], data_base64: ['data_base64'] });
const CONTENT_TYPE_NAMES = new FieldNames({ type: ['datacontenttype'] });

const JSON_TYPE = /^[^;]*[/+]json\s*(;|$)/i;

/** The content type that `curl -d` sends by default, whatever the body is. */
const FORM_TYPE = /^application\/x-www-form-urlencoded/i;

/** The data of a CloudEvent in binary mode, which is the whole value. */
export function binaryData(view: RecordView, contentType = 'application/json'): Json {
  const { value } = view.record;
  if (!value?.length) return Json.of(null);
  if (JSON_TYPE.test(contentType) || view.valueNamesSchema) return view.value;
  const text = textData(value, contentType, 'data');
  return FORM_TYPE.test(contentType) ? text.unquoted() : text;
}

export function structuredData(event: Json): Json {
  const members = DATA_NAMES.candidatesIn(event);
  const data = (choose(members, 'data')?.found as Json | undefined) ?? Json.of(null);
  const base64 = choose(members, 'data_base64')?.found as Json | undefined;
  if (!base64 || base64.isNull) {
    // Version 0.3 has no data_base64, and marks `data` in this way.
    const isEncoded = !data.isNull && /^base64$/i.test(attributeOf(event, 'datacontentencoding'));
    return isEncoded ? base64Data(event, data, 'data') : data;
  }
  const decoded = base64Data(event, base64, 'data_base64');
  if (data.isNull || isByteList(data) || isDeepStrictEqual(data.value, decoded.value)) return decoded;
  throw Unreadable.inField('data_base64', 'differs from data; give only one of them');
}

/** Some JavaScript libraries write a Uint8Array or a Buffer as `data`, beside the same bytes in base64. */
function isByteList(data: Json): boolean {
  return data.has('0') || attributeOf(data, 'type') === 'Buffer';
}

function base64Data(event: Json, encoded: Json, name: string): Json {
  // Node would skip what is not base64, and stop at padding in the middle.
  if (encoded.kind !== 'string' || !/^[\w+/\s-]*(=[=\s]*)?$/.test(textOf(encoded))) {
    throw Unreadable.inField(name, 'must be base64');
  }
  const bytes = Buffer.from(textOf(encoded), 'base64');
  const contentType = textOf(choose(CONTENT_TYPE_NAMES.candidatesIn(event), 'type')?.found ?? '');
  return JSON_TYPE.test(contentType) ? Json.read(bytes, name) : textData(bytes, contentType, name);
}

function textData(bytes: Buffer, contentType: string, name: string): Json {
  const charset = /;\s*charset="?([\w-]{1,40})/i.exec(contentType)?.[1] ?? 'UTF-8';
  try {
    return Json.of(new TextDecoder(charset, { fatal: true, ignoreBOM: true }).decode(bytes));
  } catch {
    throw Unreadable.inField(name, `is neither JSON nor text in ${charset}`);
  }
}

function attributeOf(event: Json, name: string): string {
  return textOf(event.member(name) ?? '');
}
