import { Json } from '../event/json.js';
import { connectConverter, namesLogicalType, type ConnectSchema } from './connect-json.js';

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
