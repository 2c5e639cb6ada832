import { LRUCache } from 'lru-cache';
import { SECOND, Unreadable, jsonMembers, jsonSchemaDecoder, type SourceRecord } from '#core';
import { avroDecoder } from './avro.js';
import type { Counting } from './protobuf-indexes.js';
import { RegistryClient, type FetchedSchema } from './registry-client.js';
import { SCHEMA_HEADERS, encodedPart, type Part, type SchemaName } from './wire-format.js';

type Decoder = (bytes: Buffer, counting: Counting) => Buffer | string;

/** Turns records that name a schema into JSON. Each schema is fetched once, since an id never changes its meaning. */
export class SchemaRegistry {
  private readonly client: RegistryClient | undefined;
  private readonly decoders = new Map<string, Decoder>();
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
    return !this.client || this.decoders.has(key) || this.faults.has(key);
  }

  /** Asks afresh for each schema that is not at hand. It rejects while the registry is unavailable. */
  async prepareFor(names: SchemaName[]): Promise<void> {
    if (!this.client) return;
    for (const [key, name] of new Map(names.map((name) => [keyOf(name), name]))) {
      if (!this.decoders.has(key)) await this.learn(key, await this.client.schemaOf(name));
    }
  }

  private async learn(key: string, schema: FetchedSchema | undefined): Promise<void> {
    try {
      if (schema) this.decoders.set(key, await decoderOf(schema));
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
      const json = decoder(encoded.data, counting);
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
