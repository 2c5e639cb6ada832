import { LRUCache } from 'lru-cache';
import { MINUTE, SECOND, Unreadable, jsonMembers, jsonSchemaDecoder, type SourceRecord } from '#core';
import { avroDecoder } from './avro.js';
import type { Counting } from './protobuf-indexes.js';
import { RegistryClient, type FetchedSchema } from './registry-client.js';
import { SCHEMA_HEADERS, encodedPart, type Part, type SchemaName } from './wire-format.js';

type Decoder = (bytes: Buffer, counting: Counting) => Buffer | string;

/** Past this many, those used longest ago are forgotten. */
const MOST_DECODERS = 500;
/** A decoder that was asked for more recently than this is kept, since records that were prepared for count on it. */
const IN_USE_MS = MINUTE;

/** Turns records that name a schema into JSON. A schema is not fetched again, since an id never changes its meaning. */
export class SchemaRegistry {
  private readonly client: RegistryClient | undefined;
  private readonly decoders = new Map<string, { decode: Decoder; askedForAt: number }>();
  /** Why a schema cannot be used. It is asked for again after a while. */
  private readonly faults = new LRUCache<string, string>({
    max: 10_000,
    ttl: 10 * SECOND,
    noDeleteOnStaleGet: true,
  });

  constructor(url: string | undefined) {
    this.client = url === undefined ? undefined : new RegistryClient(url);
  }

  isReadyFor(name: SchemaName): boolean {
    const key = keyOf(name);
    return !this.client || this.keep(key) || this.faults.has(key);
  }

  /** Asks afresh for each schema that is not at hand. It rejects while the registry is unavailable. */
  async prepareFor(names: SchemaName[]): Promise<void> {
    if (!this.client) return;
    const wanted = new Map(names.map((name) => [keyOf(name), name]));
    for (const [key, name] of wanted) {
      if (this.keep(key)) continue;
      await this.compile(key, await this.client.schemaOf(name));
      for (const key of wanted.keys()) this.keep(key);
      this.forgetUnused();
    }
  }

  /** Tells whether there is such a decoder, and keeps it for a while if so. */
  private keep(key: string): boolean {
    const decoder = this.decoders.get(key);
    if (decoder) decoder.askedForAt = Date.now();
    return decoder !== undefined;
  }

  private forgetUnused(): void {
    if (this.decoders.size <= MOST_DECODERS) return;
    const byLastUse = [...this.decoders].sort(([, a], [, b]) => a.askedForAt - b.askedForAt);
    for (const [key, { askedForAt }] of byLastUse.slice(0, -MOST_DECODERS)) {
      if (Date.now() - askedForAt > IN_USE_MS) this.decoders.delete(key);
    }
  }

  private async compile(key: string, schema: FetchedSchema | undefined): Promise<void> {
    try {
      if (schema) this.decoders.set(key, { decode: await decoderOf(schema), askedForAt: Date.now() });
      else this.faults.set(key, 'the registry does not have');
    } catch (error) {
      this.faults.set(key, `cannot be used: ${(error as Error).message}`);
    }
  }

  /** Undefined if that part names no schema. @throws Unreadable */
  decode(record: SourceRecord, part: Part, counting?: Counting): Buffer | undefined {
    const encoded = encodedPart(record, part);
    const bytes = record[part];
    if (!encoded) {
      if (!bytes || !record.headers.get(SCHEMA_HEADERS[part])) return undefined;
      throw Unreadable.because(`the header ${SCHEMA_HEADERS[part]} holds neither a schema's id nor its GUID`);
    }
    // A JSON object whose schema is named in a header can be read without a registry.
    if (!this.client && bytes && jsonMembers(bytes)?.depth) return undefined;
    const key = keyOf(encoded);
    const decoder = this.decoders.get(key);
    if (!decoder) {
      const fault = this.faults.get(key, { allowStale: true }) ?? 'the registry does not have';
      const why = this.client ? `which ${fault}` : 'and HOOKLINE_SCHEMA_REGISTRY_URL is not set';
      throw Unreadable.because(`the record names schema ${encoded.id}, ${why}`);
    }
    try {
      const json = decoder.decode(encoded.data, counting);
      return typeof json === 'string' ? Buffer.from(json) : json;
    } catch (error) {
      throw Unreadable.because(`the record does not fit schema ${encoded.id}: ${(error as Error).message}`);
    }
  }
}

function keyOf({ id, subject }: SchemaName): string {
  return `${id} ${subject}`;
}

async function decoderOf({ type, text, references }: FetchedSchema): Promise<Decoder> {
  if (type === 'JSON') return jsonSchemaDecoder(text);
  if (type === 'AVRO') return avroDecoder(text, [...references.values()]);
  if (type === 'PROTOBUF') return (await import('./protobuf.js')).protobufDecoder(text, references);
  throw new Error(`its type is ${type}`);
}
