import protobuf, { type Field, type Type } from 'protobufjs';
import { bytesJson, decimalJson, doubleJson, floatJson, timeJson } from './json-values.js';

type Message = Record<string, unknown>;

/** Messages that stand for a plain value. */
const WELL_KNOWN: Partial<Record<string, (message: Message, type: Type) => string>> = {
  '.confluent.type.Decimal': ({ value, scale }) =>
    decimalJson(Uint8Array.from(value as number[]), scale as number),
  '.google.protobuf.Timestamp': (message) => timeJson(nanosOf(message), 9),
  '.google.protobuf.Duration': (message) => {
    const digits = Buffer.from(BigInt.asUintN(128, nanosOf(message)).toString(16).padStart(32, '0'), 'hex');
    return `"${decimalJson(digits, 9).replace(/\.?0+$/, '')}s"`;
  },
  '.google.protobuf.Struct': onlyFieldJson,
  '.google.protobuf.ListValue': onlyFieldJson,
  '.google.protobuf.Value': (message, { fieldsArray }) => {
    const field = fieldsArray.find(({ name }) => Object.hasOwn(message, name));
    return !field || field.resolvedType instanceof protobuf.Enum
      ? 'null'
      : fieldJson(field, message[field.name]);
  },
};

/** Fields keep their names. One that cannot tell zero from unset is always there, so that an amount of 0 is sent. */
export function messageJson(type: Type, decoded: object): string {
  const message = decoded as Message;
  const special = WELL_KNOWN[type.fullName];
  if (special) return special(message, type);
  if (/^\.google\.protobuf\.\w+Value$/.test(type.fullName)) return onlyFieldJson(message, type);
  const members = [];
  for (const field of type.fieldsArray) {
    const value = message[field.name];
    const canBeUnset =
      field.hasPresence || (field.resolvedType instanceof protobuf.Type && !field.repeated && !field.map);
    if (!canBeUnset || Object.hasOwn(message, field.name))
      members.push(`"${field.name}":${fieldJson(field, value)}`);
  }
  return `{${members.join()}}`;
}

function onlyFieldJson(message: Message, { fieldsArray: [field] }: Type): string {
  return field ? fieldJson(field, message[field.name]) : 'null';
}

function nanosOf({ seconds, nanos }: Message): bigint {
  return BigInt(String(seconds)) * 1_000_000_000n + BigInt(nanos as number);
}

function fieldJson(field: Field, value: unknown): string {
  if (field instanceof protobuf.MapField) {
    const keyOf = (key: string): string =>
      // A 64-bit key comes as eight characters, one for each byte.
      field.keyType.endsWith('64') && key.length === 8 && !/^-?\d+$/.test(key)
        ? String(protobuf.util.longFromHash(key, /^(uint|fixed)/.test(field.keyType)))
        : key;
    const entries = Object.entries(value as Message);
    return `{${entries.map(([key, item]) => `${JSON.stringify(keyOf(key))}:${valueJson(field, item)}`).join()}}`;
  }
  return field.repeated
    ? `[${(value as unknown[]).map((item) => valueJson(field, item)).join()}]`
    : valueJson(field, value);
}

function valueJson({ type, resolvedType }: Pick<Field, 'type' | 'resolvedType'>, value: unknown): string {
  if (resolvedType instanceof protobuf.Type) return messageJson(resolvedType, value ?? resolvedType.create());
  if (resolvedType) return JSON.stringify(resolvedType.valuesById[value as number] ?? value);
  if (type === 'string') return JSON.stringify(value);
  if (type === 'bytes') return bytesJson(Uint8Array.from(value as number[]));
  if (type === 'double') return doubleJson(value as number);
  return type === 'float' ? floatJson(value as number) : String(value);
}
