import { isUtf8 } from 'node:buffer';
import type { EventField, Found } from '../event/envelope.js';
import { Unreadable } from '../event/invalid-event.js';
import { Json } from '../event/json.js';
import type { RecordOrigin } from '../ids.js';
import { parseJson } from '../parse-json.js';
import type { Location } from './location.js';

export interface SourceRecord extends RecordOrigin {
  key: Buffer | null;
  value: Buffer | null;
  /** Of a repeated header, the last. */
  headers: ReadonlyMap<string, Buffer | null>;
}

export type FieldReader = (field: EventField) => Found | undefined;

/** Makes JSON of bytes that name a schema, and leaves others as they are. @throws Unreadable */
export type Decode = (bytes: Buffer) => Buffer;

/** How a family of producers differs from plain JSON and plain headers. */
export interface Dialect {
  /** Applies to the value and the key, and to each step of a path into them. */
  unwrap?: (json: Json) => Json;
  /** Text in a header or a key may be in JSON's quotes. */
  quotesText?: true;
}

const CONNECT_WRAPPER = '{"schema"';

/** Finds things in a record. Its value is read only if something is wanted from it. */
export class RecordView {
  private wholeValue: Json | undefined;

  constructor(
    readonly record: SourceRecord,
    private readonly dialect: Dialect,
    private readonly decode: Decode,
  ) {}

  get value(): Json {
    return (this.wholeValue ??= this.parse(this.record.value, 'the event'));
  }

  header(name: string): string | undefined {
    const bytes = this.record.headers.get(name);
    if (!bytes?.length) return undefined;
    if (!this.isWrapped(bytes)) return this.unquote(bytes);
    const json = this.parse(bytes, `the header ${name}`);
    return json.value === null
      ? undefined
      : json.kind === 'string'
        ? (json.value as string)
        : json.bytes.toString();
  }

  /** Any key can order. Undefined for one that cannot be read, which leaves that to its bytes. */
  orderingKey(): Found | undefined {
    try {
      const key = this.key();
      return key instanceof Json && key.kind !== 'string' && typeof key.value !== 'number'
        ? key.bytes.toString()
        : key;
    } catch (error) {
      // A binary key may start with a zero and name no schema.
      if (error instanceof Unreadable) return undefined;
      throw error;
    }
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
      case 'key':
        return location.path.length > 0
          ? this.follow(this.parse(this.record.key, 'the key'), location.path)
          : this.key();
    }
  }

  private key(): Found | undefined {
    const { key } = this.record;
    if (!key) return undefined;
    if (this.isWrapped(key) || this.decode(key) !== key) return this.parse(key, 'the key');
    // Bytes that are not text would all turn into the same replacement character.
    return isUtf8(key) ? this.unquote(key) : key.toString('hex');
  }

  private isWrapped(bytes: Buffer): boolean {
    return (
      this.dialect.unwrap !== undefined &&
      bytes.toString('latin1', 0, CONNECT_WRAPPER.length) === CONNECT_WRAPPER
    );
  }

  private parse(bytes: Buffer | null, what: string): Json {
    const json = bytes ? Json.read(this.decode(bytes), what) : Json.of(null);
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

  private unquote(bytes: Buffer): string {
    const text = bytes.toString();
    const inner = this.dialect.quotesText && text.startsWith('"') ? parseJson(bytes) : undefined;
    return typeof inner === 'string' ? inner : text;
  }
}
