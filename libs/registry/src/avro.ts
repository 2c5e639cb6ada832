// Avro is turned straight into JSON text. avsc would round longs, and on a damaged record it reads on past the
// end for as many items as a broken count says, which would stop ingest for good.
import {
  CONNECT_COUNTS,
  CONNECT_DECIMAL,
  VARIABLE_SCALE_DECIMAL,
  bytesJson,
  dateJson,
  decimalJson,
  doubleJson,
  floatJson,
  timeJson,
  timeOfDayJson,
  uuidText,
  withItem,
} from '#core';
import { ByteReader } from './byte-reader.js';

type Schema = string | Schema[] | Definition;

interface Definition {
  type: Schema;
  name?: string;
  namespace?: string;
  fields?: { name: string; type: Schema }[];
  symbols?: string[];
  items?: Schema;
  values?: Schema;
  size?: number;
  logicalType?: string;
  scale?: number | string;
  'connect.name'?: string;
  'connect.parameters'?: { scale?: string };
}

type Transcode = (reader: ByteReader) => string;

const PRIMITIVES: Partial<Record<string, Transcode>> = {
  null: () => 'null',
  boolean: (reader) => {
    const byte = reader.bytes[reader.skip(1)];
    if (byte !== 0 && byte !== 1) throw new RangeError('it has a boolean that is neither true nor false');
    return String(byte === 1);
  },
  int: (reader) => String(reader.long()),
  long: (reader) => String(reader.long()),
  float: (reader) => floatJson(reader.bytes.readFloatLE(reader.skip(4))),
  double: (reader) => doubleJson(reader.bytes.readDoubleLE(reader.skip(8))),
  bytes: (reader) => bytesJson(reader.take(reader.count())),
  string: (reader) => JSON.stringify(reader.text(reader.count())),
};

const DIGITS: Partial<Record<string, number>> = { millis: 3, micros: 6, nanos: 9 };

/** `references` are the schemas that it names types from, each after those that it needs itself. */
export function avroDecoder(schema: string, references: string[]): (bytes: Buffer) => string {
  const compiler = new Compiler();
  for (const reference of references) compiler.compile(JSON.parse(reference) as Schema, '');
  const transcode = compiler.compile(JSON.parse(schema) as Schema, '');
  // Confluent's serializers write bare bytes with no length.
  if (transcode === PRIMITIVES.bytes) return bytesJson;
  return (bytes) => {
    const reader = new ByteReader(bytes);
    const json = transcode(reader);
    if (reader.remaining > 0) throw new RangeError('it goes on past its end');
    return json;
  };
}

class Compiler {
  private readonly named = new Map<string, Transcode>();

  compile(schema: Schema, namespace: string): Transcode {
    if (Array.isArray(schema)) return chooser(schema.map((branch) => this.compile(branch, namespace)));
    if (typeof schema !== 'string') return this.define(schema, namespace);
    const known = this.named.get(`${namespace}.${schema}`) ?? this.named.get(schema) ?? PRIMITIVES[schema];
    if (!known) throw new Error(`it names the type ${schema}, which it does not define`);
    return known;
  }

  private define(definition: Definition, outerNamespace: string): Transcode {
    const { name, namespace = outerNamespace } = definition;
    if (name === undefined) return this.build(definition, outerNamespace);
    const fullName = name.includes('.') || !namespace ? name : `${namespace}.${name}`;
    // A record may hold itself.
    this.named.set(fullName, (reader) => built(reader));
    const built = this.build(definition, fullName.slice(0, Math.max(fullName.lastIndexOf('.'), 0)));
    this.named.set(fullName, built);
    return built;
  }

  private build(definition: Definition, namespace: string): Transcode {
    const { type, fields = [], symbols = [], items = 'null', values = 'null', size = 0 } = definition;
    const logical = connectTypeOf(definition, namespace) ?? logicalOf(definition);
    if (logical) return logical;
    switch (type) {
      case 'record':
      case 'error':
        return recordOf(fields.map((field) => [field.name, this.compile(field.type, namespace)]));
      case 'enum':
        return chooser(symbols.map(symbolOf));
      case 'array':
        return blocksOf('[]', this.compile(items, namespace));
      case 'map': {
        const value = this.compile(values, namespace);
        return blocksOf('{}', (reader) => `${JSON.stringify(reader.text(reader.count()))}:${value(reader)}`);
      }
      case 'fixed':
        return (reader) => bytesJson(reader.take(size));
      default:
        return this.compile(type, namespace);
    }
  }
}

/** Kafka Connect's converter gives a logical type's name in a property of its own. */
function connectTypeOf(definition: Definition, namespace: string): Transcode | undefined {
  const { type, name = '', fields = [] } = definition;
  const connectName = definition['connect.name'] ?? (name.includes('.') ? name : `${namespace}.${name}`);
  const countJson = CONNECT_COUNTS.get(connectName);
  if (countJson && (type === 'int' || type === 'long')) return (reader) => countJson(reader.long());
  if (connectName === CONNECT_DECIMAL && type === 'bytes') {
    const scale = Number(definition.scale ?? definition['connect.parameters']?.scale);
    return (reader) => decimalJson(reader.take(reader.count()), scale);
  }
  if (connectName !== VARIABLE_SCALE_DECIMAL) return undefined;
  const layout = fields.map((field) => `${field.name} ${primitiveOf(field.type)}`).join();
  if (layout === 'value bytes,scale int') return digitsThenScale;
  if (layout !== 'scale int,value bytes') return undefined;
  return (reader) => {
    const scale = reader.count();
    return decimalJson(reader.take(reader.count()), scale);
  };
}

function primitiveOf(schema: Schema): string {
  if (Array.isArray(schema)) return 'union';
  return typeof schema === 'string' ? schema : primitiveOf(schema.type);
}

const digitsThenScale: Transcode = (reader) => decimalJson(reader.take(reader.count()), reader.count());

function logicalOf({ type, logicalType = '', size, scale = 0 }: Definition): Transcode | undefined {
  if (logicalType === 'decimal' && (type === 'bytes' || type === 'fixed')) {
    return (reader) => decimalJson(reader.take(size ?? reader.count()), Number(scale));
  }
  if (logicalType === 'big-decimal' && type === 'bytes') {
    return (reader) => digitsThenScale(new ByteReader(reader.take(reader.count())));
  }
  if (logicalType === 'time-millis' && type === 'int') return (reader) => timeOfDayJson(reader.long(), 3);
  if (logicalType === 'time-micros' && type === 'long') return (reader) => timeOfDayJson(reader.long(), 6);
  if (logicalType === 'date' && type === 'int') {
    return (reader) => dateJson(reader.long());
  }
  if (logicalType === 'uuid' && type === 'fixed' && size === 16) {
    return (reader) => `"${uuidText(reader.take(size))}"`;
  }
  const [, local, unit = ''] = /^(local-)?timestamp-(\w+)$/.exec(logicalType) ?? [];
  const digits = type === 'long' ? DIGITS[unit] : undefined;
  return digits ? (reader) => timeJson(reader.long(), digits, local ? '' : 'Z') : undefined;
}

/** A union's value stands alone, without the name of its branch. */
function chooser(choices: Transcode[]): Transcode {
  return (reader) => {
    const choice = choices[reader.count()];
    if (!choice) throw new RangeError('it chooses what its union or enum does not have');
    return choice(reader);
  };
}

function symbolOf(symbol: string): Transcode {
  const json = JSON.stringify(symbol);
  return (reader) => {
    reader.expectNames(json.length);
    return json;
  };
}

function recordOf(fields: [string, Transcode][]): Transcode {
  const members = fields.map(([name, value], index) => ({
    label: `${index ? ',' : ''}${JSON.stringify(name)}:`,
    value,
  }));
  const namesLength = members.reduce((sum, { label }) => sum + label.length, '{}'.length);
  return (reader) => {
    reader.expectNames(namesLength);
    let json = '{';
    for (const { label, value } of members) json += label + value(reader);
    return `${json}}`;
  };
}

function blocksOf([open = '', close = '']: string, item: Transcode): Transcode {
  return (reader) => {
    let json = '';
    for (let count = reader.count(); count !== 0; count = reader.count()) {
      // A negative count is followed by the block's size in bytes.
      if (count < 0) reader.long();
      reader.expectItems(Math.abs(count));
      for (let left = Math.abs(count); left > 0; left--) json = withItem(json, item(reader));
    }
    return open + json + close;
  };
}
