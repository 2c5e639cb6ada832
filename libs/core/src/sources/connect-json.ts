import { z } from 'zod';
import { Unreadable } from '../event/invalid-event.js';
import { jsonMembers } from '../event/json-members.js';
import { Json } from '../event/json.js';
import { checkLength, dateJson, decimalJson, timeJson, timeOfDayJson } from './json-values.js';

// The logical types of Kafka Connect and Debezium whose raw form a receiver could not read without the schema.

/** Bytes that hold the digits. The schema gives the scale. */
export const CONNECT_DECIMAL = 'org.apache.kafka.connect.data.Decimal';

/** A struct of `scale` and `value`, which holds the digits. */
export const VARIABLE_SCALE_DECIMAL = 'io.debezium.data.VariableScaleDecimal';

/** The JSON for each type that is a count of days, or of parts of a second. Both projects count in UTC. */
export const CONNECT_COUNTS = new Map<string, (count: number | bigint) => string>([
  ['org.apache.kafka.connect.data.Date', dateJson],
  ['org.apache.kafka.connect.data.Time', (count) => timeOfDayJson(count, 3)],
  ['org.apache.kafka.connect.data.Timestamp', (count) => timeJson(count, 3)],
  ['io.debezium.time.Date', dateJson],
  ['io.debezium.time.Time', (count) => timeOfDayJson(count, 3)],
  ['io.debezium.time.MicroTime', (count) => timeOfDayJson(count, 6)],
  ['io.debezium.time.NanoTime', (count) => timeOfDayJson(count, 9)],
  ['io.debezium.time.Timestamp', (count) => timeJson(count, 3)],
  ['io.debezium.time.MicroTimestamp', (count) => timeJson(count, 6)],
  ['io.debezium.time.NanoTimestamp', (count) => timeJson(count, 9)],
]);

/** A schema as Kafka Connect's JSON converter writes it. It comes from a producer, so any part may be missing. */
interface ConnectSchema {
  type?: string;
  name?: string;
  /** Its name in the struct that holds it. */
  field?: string;
  parameters?: { scale?: string };
  fields?: ConnectSchema[];
  items?: ConnectSchema;
  keys?: ConnectSchema;
  values?: ConnectSchema;
}

/** Gives a JSON value's text, with its logical types made plain. @throws RangeError */
type Convert = (json: Buffer) => string;

/** Depth is limited, since converting each level scans all the levels below it again. */
const MOST_DEPTH = 32;

const LOGICAL_NAME = new RegExp(
  [CONNECT_DECIMAL, VARIABLE_SCALE_DECIMAL, ...CONNECT_COUNTS.keys()].join('|'),
);
const WHOLE_NUMBER = /^-?\d{1,19}$/;
const base64 = z.base64().min(1);

/** Undefined unless Kafka Connect's JSON converter has wrapped this value with its schema. */
export function connectPayload(json: Json): Json | undefined {
  return json.members.length === 2 && json.has('schema') ? json.member('payload') : undefined;
}

/**
 * Kafka Connect's `{schema, payload}`, with the payload's decimals, dates and times made plain. Every other byte
 * stays, and so does any other JSON. @throws Unreadable
 */
export function withPlainConnectValues(json: Json): Json {
  const schema = connectPayload(json) && json.member('schema');
  if (schema?.kind !== 'object' || !namesLogicalType(schema.bytes.toString('latin1'))) return json;
  try {
    const convert = connectConverter(schema.value as ConnectSchema);
    if (!convert) return json;
    const text = convertMembers(json.bytes, (name) => (name === 'payload' ? convert : undefined));
    return Json.read(Buffer.from(text), 'the record');
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    throw Unreadable.because(`the record does not fit its Kafka Connect schema: ${error.message}`);
  }
}

/** A quick look at a schema's text, which spares most schemas from being parsed. */
function namesLogicalType(schema: string): boolean {
  return LOGICAL_NAME.test(schema);
}

/** Undefined if the schema has nothing to convert. @throws RangeError */
function connectConverter(schema: ConnectSchema | null | undefined, depth = 0): Convert | undefined {
  if (!schema) return undefined;
  if (depth > MOST_DEPTH) throw new RangeError(`it nests over ${MOST_DEPTH} deep`);
  const inner = (part: ConnectSchema | undefined): Convert | undefined => connectConverter(part, depth + 1);
  const convert = logicalConverter(schema) ?? containerConverter(schema, inner);
  return convert && ((json) => (json[0] === 'n'.charCodeAt(0) ? 'null' : convert(json)));
}

function logicalConverter({ name = '', parameters }: ConnectSchema): Convert | undefined {
  if (name === CONNECT_DECIMAL) return (json) => decimalOf(JSON.parse(String(json)), parameters?.scale, json);
  if (name === VARIABLE_SCALE_DECIMAL) {
    return (json) => {
      const { value, scale } = JSON.parse(String(json)) as Record<string, unknown>;
      return decimalOf(value, scale);
    };
  }
  const countJson = CONNECT_COUNTS.get(name);
  // A transform may have made text of it already.
  return (
    countJson &&
    ((json) => (WHOLE_NUMBER.test(String(json)) ? countJson(BigInt(String(json))) : String(json)))
  );
}

/** With `decimal.format=NUMERIC` it is a number, whose digits stay as they are `written`. */
function decimalOf(digits: unknown, scale: unknown, written?: Buffer): string {
  if (typeof digits === 'number' && written) return String(written);
  const text = base64.safeParse(digits).data;
  if (text === undefined) throw new RangeError('a decimal is not base64');
  const isWhole =
    (typeof scale === 'string' || typeof scale === 'number') && WHOLE_NUMBER.test(String(scale));
  return decimalJson(Buffer.from(text, 'base64'), isWhole ? Number(scale) : NaN);
}

function containerConverter(
  { type, fields, items, keys, values }: ConnectSchema,
  inner: (part: ConnectSchema | undefined) => Convert | undefined,
): Convert | undefined {
  if (type === 'struct' && Array.isArray(fields)) {
    const byName = new Map<string | undefined, Convert>();
    for (const field of fields) {
      const convert = inner(field);
      if (convert) byName.set(field.field, convert);
    }
    return byName.size > 0 ? (json) => convertMembers(json, (name) => byName.get(name)) : undefined;
  }
  if (type === 'array') {
    const item = inner(items);
    return item && ((json) => convertMembers(json, () => item));
  }
  const [key, value] = type === 'map' ? [inner(keys), inner(values)] : [];
  if (!key && !value) return undefined;
  // A map whose keys are not strings is a list of pairs.
  const pair: Convert = (json) => convertMembers(json, (index) => (index === '0' ? key : value));
  return (json) => convertMembers(json, () => (json[0] === '['.charCodeAt(0) ? pair : value));
}

function convertMembers(json: Buffer, converterOf: (name: string) => Convert | undefined): string {
  let text = '';
  let copied = 0;
  for (const { name, start, end } of jsonMembers(json)?.members ?? []) {
    const convert = converterOf(name);
    if (!convert) continue;
    text += json.toString('utf8', copied, start) + convert(json.subarray(start, end));
    checkLength(text.length);
    copied = end;
  }
  return text + json.toString('utf8', copied);
}

/** A JSON Schema as Kafka Connect's converter registers it, with each logical type's name as a title. */
interface JsonSchema {
  title?: string;
  'connect.parameters'?: { scale?: string };
  oneOf?: JsonSchema[];
  type?: string;
  properties?: Record<string, JsonSchema>;
  additionalProperties?: JsonSchema;
  items?: JsonSchema;
}

/** Makes Connect's logical types plain. Under any other JSON Schema, a record stays as it is. */
export function jsonSchemaDecoder(schema: string): (bytes: Buffer) => Buffer | string {
  const convert =
    namesLogicalType(schema) && connectConverter(connectSchemaOf(JSON.parse(schema) as JsonSchema));
  return convert ? (bytes) => convert(Json.read(bytes, 'it').bytes) : (bytes) => bytes;
}

function connectSchemaOf(schema: JsonSchema): ConnectSchema {
  const { title, oneOf = [], properties, additionalProperties, items } = schema;
  // An optional value is a choice between null and its type.
  const [only, other] = oneOf.filter(({ type }) => type !== 'null');
  if (only && !other) return connectSchemaOf(only);
  const named = { name: title, parameters: schema['connect.parameters'] };
  if (properties) {
    const fields = Object.entries(properties).map(([field, type]) => ({ ...connectSchemaOf(type), field }));
    return { ...named, type: 'struct', fields };
  }
  if (items) return { ...named, type: 'array', items: connectSchemaOf(items) };
  return additionalProperties
    ? { ...named, type: 'map', values: connectSchemaOf(additionalProperties) }
    : named;
}
