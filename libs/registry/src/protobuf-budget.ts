// Two bytes of a record can stand for a message with hundreds of fields, and protobufjs builds them all before any JSON
// is written. So each message is counted as it is decoded, by the least JSON that it will take.
import protobuf, { type Field, type Namespace, type Type } from 'protobufjs';
import { checkLength } from '#core';

/** An empty message or list takes far more memory than its brackets, so it counts for this many characters. */
const OBJECT_LENGTH = 8;

/** Decoding is synchronous, so this belongs to one record at a time. */
let jsonLength = 0;

/** Call before each record. */
export function resetBudget(): void {
  jsonLength = 0;
}

/** Whether the field is left out of the JSON when a record lacks it. */
export function canBeUnset(field: Field): boolean {
  return field.hasPresence || (field.resolvedType instanceof protobuf.Type && !field.repeated && !field.map);
}

/** Makes every message in a namespace throw a RangeError once a record has decoded to too much. */
export function countDecoding(namespace: Namespace): void {
  for (const nested of namespace.nestedArray) {
    if (nested instanceof protobuf.Type) countDecodingOf(nested);
    if (nested instanceof protobuf.Namespace) countDecoding(nested);
  }
}

/** protobufjs generates a type's decoder in `setup`, when it is first needed. */
function countDecodingOf(type: Type): void {
  const setup = type.setup.bind(type);
  type.setup = () => {
    const decode = setup().decode.bind(type);
    const leastLength = type.fieldsArray
      .filter((field) => !canBeUnset(field))
      .reduce(
        (sum, { name, repeated, map }) => sum + name.length + (repeated || map ? OBJECT_LENGTH : 0),
        OBJECT_LENGTH,
      );
    type.decode = (...parameters) => {
      checkLength((jsonLength += leastLength));
      return decode(...parameters);
    };
    return type;
  };
}
