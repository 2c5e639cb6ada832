import protobuf, { type Field, type Type } from 'protobufjs';
import { bytesJson, decimalJson, doubleJson, floatJson, timeJson, withItem } from '#core';
import { canBeUnset } from './protobuf-budget.js';
import { WRAPPED } from './protobuf-built-ins.js';
import { messageNamed } from './protobuf-files.js';

type Message = Record<string, unknown>;

/** Messages that have a JSON form of their own. */
const WELL_KNOWN: Partial<Record<string, (message: Message, type: Type) => string>> = {
  '.confluent.type.Decimal': ({ value, scale }) =>
    decimalJson(Uint8Array.from(value as number[]), scale as number),
  '.google.protobuf.Timestamp': (message) => timeJson(nanosOf(message), 9),
  '.google.protobuf.Duration': (message) => {
    const digits = Buffer.from(BigInt.asUintN(128, nanosOf(message)).toString(16).padStart(32, '0'), 'hex');
    return `"${decimalJson(digits, 9).replace(/\.?0+$/, '')}s"`;
  },
  '.google.protobuf.Any': anyJson,
  '.google.protobuf.FieldMask': ({ paths }) =>
    JSON.stringify(
      (paths as string[]).join().replace(/_([a-z])/g, (_, letter: string) => letter.toUpperCase()),
    ),
  ...Object.fromEntries(WRAPPED.map((kind) => [`.google.protobuf.${kind}Value`, onlyFieldJson])),
  '.google.protobuf.Struct': onlyFieldJson,
  '.google.protobuf.ListValue': onlyFieldJson,
  '.google.protobuf.Value': (message, { fieldsArray }) => {
    const field = fieldsArray.find(({ name }) => Object.hasOwn(message, name));
    return field ? fieldJson(field, message[field.name]) : 'null';
  },
};

/** Fields keep their names. One that cannot tell zero from unset is always there, so that an amount of 0 is sent. */
export function messageJson(type: Type, decoded: object): string {
  const message = decoded as Message;
  const special = WELL_KNOWN[type.fullName];
  if (special) return special(message, type);
  const members = [];
  for (const field of type.fieldsArray) {
    const value = message[field.name];
    if (!canBeUnset(field) || Object.hasOwn(message, field.name)) {
      members.push(`"${field.name}":${fieldJson(field, value)}`);
    }
  }
  return `{${members.join()}}`;
}

/** What it holds stays base64 if the schema does not have its type, since the registry cannot be asked for one. */
function anyJson({ type_url: url, value }: Message, { root }: Type): string {
  const bytes = value instanceof Uint8Array ? value : new Uint8Array();
  if (!url && bytes.length === 0) return '{}';
  const label = `"@type":${JSON.stringify(url)}`;
  const type = messageNamed((url as string).split('/').at(-1) ?? '', root);
  if (!type) return `{${label},"value":${bytesJson(bytes)}}`;
  const json = messageJson(type, type.decode(bytes));
  if (WELL_KNOWN[type.fullName]) return `{${label},"value":${json}}`;
  return json === '{}' ? `{${label}}` : `{${label},${json.slice(1)}`;
}

function onlyFieldJson(message: Message, { fieldsArray: [field] }: Type): string {
  return field ? fieldJson(field, message[field.name]) : 'null';
}

function nanosOf({ seconds, nanos }: Message): bigint {
  return BigInt(String(seconds)) * 1_000_000_000n + BigInt(nanos as number);
}

function fieldJson(field: Field, value: unknown): string {
  if (field instanceof protobuf.MapField) {
    const entries = Object.entries(value as Message);
    return `{${listOf(entries, ([key, item]) => `${JSON.stringify(keyOf(field.keyType, key))}:${valueJson(field, item)}`)}}`;
  }
  if (!field.repeated) return valueJson(field, value);
  // A registry that was given a compiled schema spells a map out as a list of entries.
  const entry =
    field.resolvedType instanceof protobuf.Type && field.resolvedType.options?.map_entry === true
      ? field.resolvedType
      : undefined;
  const valueField = entry?.fields.value;
  if (!valueField) return `[${listOf(value as unknown[], (item) => valueJson(field, item))}]`;
  const entries = new Map((value as Message[]).map((item) => [String(item.key), item.value]));
  return `{${listOf([...entries], ([key, item]) => `${JSON.stringify(key)}:${valueJson(valueField, item)}`)}}`;
}

/** protobufjs gives a 64-bit key as eight characters, one for each byte. */
function keyOf(keyType: string, key: string): string {
  if (!keyType.endsWith('64') || key.length !== 8) return key;
  const bytes = Buffer.from(key, 'latin1');
  return String(/^(uint|fixed)/.test(keyType) ? bytes.readBigUInt64LE() : bytes.readBigInt64LE());
}

function listOf<Item>(items: Item[], jsonOf: (item: Item) => string): string {
  return items.reduce((list, item) => withItem(list, jsonOf(item)), '');
}

function valueJson({ type, resolvedType }: Pick<Field, 'type' | 'resolvedType'>, value: unknown): string {
  if (resolvedType instanceof protobuf.Type) return messageJson(resolvedType, value ?? resolvedType.create());
  if (resolvedType?.name === 'NullValue' && resolvedType.fullName === '.google.protobuf.NullValue') {
    return 'null';
  }
  if (resolvedType) return JSON.stringify(resolvedType.valuesById[value as number] ?? value);
  if (type === 'string') return JSON.stringify(value);
  if (type === 'bytes') return bytesJson(Uint8Array.from(value as number[]));
  if (type === 'double') return doubleJson(value as number);
  return type === 'float' ? floatJson(value as number) : String(value);
}
