import { isUtf8 } from 'node:buffer';
import { textOf, type Candidate, type FieldNames, type Found, type Written } from '../event/field-names.js';
import { unlessUnreadable } from '../event/invalid-event.js';
import { Json } from '../event/json.js';
import type { RecordPosition } from '../ids.js';
import { parseJson } from '../parse-json.js';
import { withPlainConnectValues } from './connect-json.js';
import { isText, keyText, type KeyFormat } from './key-formats.js';
import type { Location } from './location.js';

export type RecordHeader = [name: string, value: Buffer | null];

/** A record's headers. A name can repeat. */
export interface RecordHeaders extends Iterable<RecordHeader> {
  /** Of a repeated header, the last. */
  get(name: string): Buffer | null | undefined;
  has(name: string): boolean;
}

/** Keeps every header in its order, where a `Map` would hide that one was given twice. */
export class HeaderList implements RecordHeaders {
  constructor(private readonly headers: RecordHeader[] = []) {}

  get(name: string): Buffer | null | undefined {
    return this.headers.findLast(([own]) => own === name)?.[1];
  }

  has(name: string): boolean {
    return this.get(name) !== undefined;
  }

  [Symbol.iterator](): Iterator<RecordHeader> {
    return this.headers.values();
  }
}

export interface SourceRecord extends RecordPosition {
  key: Buffer | null;
  value: Buffer | null;
  headers: RecordHeaders;
}

/** Makes JSON of a part of a record that names a schema, and gives any other back as it is. @throws Unreadable */
export type Decode = (bytes: Buffer, part: 'key' | 'value', record: SourceRecord) => Buffer;

/** How a family of producers differs from plain JSON and plain headers. */
export interface Dialect {
  /** Applies to the value and the key, and to each step of a path into them. */
  unwrap?: (json: Json) => Json;
  /** Text in a header or a key may be in JSON's quotes. */
  quotesText?: true;
}

const CONNECT_WRAPPER = '{"schema"';

/** A zero, and then a schema's id. */
const SCHEMA_PREFIX_BYTES = 5;

/** Finds things in a record. Its value is read only if something is wanted from it. */
export class RecordView {
  /** A change event's, once it has been read. */
  rows: { row?: Json; before?: Json } = {};
  private decoded: Buffer | null | undefined;
  private wholeValue: Json | undefined;

  constructor(
    readonly record: SourceRecord,
    private readonly dialect: Dialect,
    private readonly decode: Decode,
    private readonly keyFormat?: KeyFormat,
  ) {}

  get value(): Json {
    return (this.wholeValue ??= this.parse(this.decodedValue, 'the event'));
  }

  get valueNamesSchema(): boolean {
    return this.decodedValue !== this.record.value;
  }

  /** Of a repeated header, the last. An empty one counts as left out. */
  header(name: string): string | undefined {
    const bytes = this.record.headers.get(name);
    return bytes?.length ? this.headerText(name, bytes) : undefined;
  }

  headersNamed(wanted: string): Written[] {
    return [...this.record.headers].flatMap(([name, bytes]) => {
      const found = name === wanted ? this.headerText(name, bytes) : undefined;
      return found === undefined ? [] : { name: `header.${name}`, found };
    });
  }

  /** The headers that name a field, empty ones included. */
  headerCandidates<Field extends string>(names: FieldNames<Field>): Candidate<Field>[] {
    const candidates: Candidate<Field>[] = [];
    for (const [name, bytes] of this.record.headers) {
      const meaning = names.meaningOf(name);
      const found = meaning && this.headerText(name, bytes);
      if (meaning && found !== undefined) candidates.push({ ...meaning, name: `header.${name}`, found });
    }
    return candidates;
  }

  /** The Kafka key as an ordering key in text. Undefined if the key's raw bytes are to be used instead. */
  orderingKey(): Written | undefined {
    const { key } = this.record;
    if (!key) return undefined;
    const json = this.keyAsJson();
    if (json) return { name: 'key', found: textOf(json) };
    // Events that wait for their turn are stored under these keys, so a key's form must never change.
    const ordersByBytes = isUtf8(key) ? !isText(key) : key[0] === 0 && key.length >= SCHEMA_PREFIX_BYTES;
    return ordersByBytes && !this.keyFormat ? undefined : { name: 'key', found: this.plainKey(key) };
  }

  find(location: Location): Found | undefined {
    switch (location.in) {
      case 'constant':
        return location.text;
      case 'topic':
        return this.record.topic;
      case 'header':
        return this.header(location.name);
      case 'value':
        return this.follow(this.value, location.path);
      case 'key': {
        const { key } = this.record;
        if (!key) return undefined;
        if (location.path.length === 0) return this.keyAsJson() ?? this.plainKey(key);
        return this.follow(this.parsedKey(), location.path);
      }
      case 'row':
      case 'before':
        return within(this.rows[location.in], location.path);
      case 'item':
        return undefined;
    }
  }

  /** @throws Unreadable unless the key is JSON, or names a schema. */
  parsedKey(): Json {
    const { key } = this.record;
    return this.parse(key && this.decode(key, 'key', this.record), 'the key');
  }

  private get decodedValue(): Buffer | null {
    const { value } = this.record;
    return (this.decoded ??= value && this.decode(value, 'value', this.record));
  }

  /** Undefined unless a schema describes the key. A binary key can look as if it named one, and then fits none. */
  private keyAsJson(): Json | undefined {
    const { key } = this.record;
    if (!key || this.keyFormat) return undefined;
    return unlessUnreadable(() => {
      const decoded = this.decode(key, 'key', this.record);
      return decoded !== key || this.isWrapped(key) ? this.parse(decoded, 'the key') : undefined;
    });
  }

  private plainKey(key: Buffer): string {
    return this.unquote(keyText(key, this.keyFormat));
  }

  private headerText(name: string, bytes: Buffer | null): string | undefined {
    if (!bytes) return undefined;
    if (!this.isWrapped(bytes)) return this.unquote(bytes.toString());
    const json = this.parse(bytes, `the header ${name}`);
    return json.isNull ? undefined : textOf(json);
  }

  private isWrapped(bytes: Buffer): boolean {
    return (
      this.dialect.unwrap !== undefined &&
      bytes.toString('latin1', 0, CONNECT_WRAPPER.length) === CONNECT_WRAPPER
    );
  }

  private parse(bytes: Buffer | null, what: string): Json {
    const json = bytes ? withPlainConnectValues(Json.read(bytes, what)) : Json.of(null);
    return this.dialect.unwrap?.(json) ?? json;
  }

  private follow(root: Json, path: string[]): Json | undefined {
    let json: Json | undefined = root;
    for (const step of path) {
      json = json?.member(step);
      if (json && this.dialect.unwrap) json = json.unquoted();
    }
    return json;
  }

  private unquote(text: string): string {
    return this.dialect.quotesText ? withoutJsonQuotes(text) : text;
  }
}

/** A path goes into JSON that is written as a string, as a JSON column is. A string at its end stays one. */
export function within(root: Json | undefined, path: string[]): Json | undefined {
  return path.reduce((json, step) => json?.unquoted().member(step), root);
}

export function withoutJsonQuotes(text: string): string {
  const inner = text.startsWith('"') ? parseJson(Buffer.from(text)) : undefined;
  return typeof inner === 'string' ? inner : text;
}
