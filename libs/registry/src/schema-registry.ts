import { LRUCache } from 'lru-cache';
import { SECOND, Unreadable } from '#core';
import { avroDecoder } from './avro.js';
import { RegistryClient, type FetchedSchema } from './registry-client.js';

/** A zero, and then the schema's id. */
const HEADER_BYTES = 5;

type Decoder = (bytes: Buffer) => Buffer | string;

/** Turns records that name a schema into JSON. Each schema is fetched once, since an id never changes its meaning. */
export class SchemaRegistry {
  private readonly client: RegistryClient | undefined;
  private readonly decoders = new Map<number, Decoder>();
  /** Why an id cannot be used. It is asked for again after a while. */
  private readonly faults = new LRUCache<number, string>({
    max: 10_000,
    ttl: 10 * SECOND,
    noDeleteOnStaleGet: true,
  });

  constructor(url: string | undefined) {
    this.client = url === undefined ? undefined : new RegistryClient(url);
  }

  isReadyFor(bytes: Buffer): boolean {
    const id = schemaIdOf(bytes);
    return id === undefined || !this.client || this.decoders.has(id) || this.faults.has(id);
  }

  /** Asks afresh for each schema that is not at hand. It rejects while the registry is unavailable. */
  async prepareFor(parts: Buffer[]): Promise<void> {
    if (!this.client) return;
    for (const id of new Set(parts.map(schemaIdOf))) {
      if (id !== undefined && !this.decoders.has(id)) await this.learn(id, await this.client.schemaOf(id));
    }
  }

  private async learn(id: number, schema: FetchedSchema | undefined): Promise<void> {
    try {
      if (schema) this.decoders.set(id, await decoderOf(schema));
      else this.faults.set(id, 'the registry does not have');
    } catch (error) {
      this.faults.set(id, `cannot be used: ${(error as Error).message}`);
    }
  }

  /** Bytes that name no schema are given back as they are. @throws Unreadable */
  decode(bytes: Buffer): Buffer {
    const id = schemaIdOf(bytes);
    if (id === undefined) return bytes;
    const decoder = this.decoders.get(id);
    if (!decoder) {
      const fault = this.faults.get(id, { allowStale: true }) ?? 'the registry does not have';
      const why = this.client ? `which ${fault}` : 'and HOOKLINE_SCHEMA_REGISTRY_URL is not set';
      throw Unreadable.because(`the record names schema ${id}, ${why}`);
    }
    try {
      const json = decoder(bytes.subarray(HEADER_BYTES));
      return typeof json === 'string' ? Buffer.from(json) : json;
    } catch (error) {
      throw Unreadable.because(`the record does not fit schema ${id}: ${(error as Error).message}`);
    }
  }
}

function schemaIdOf(bytes: Buffer): number | undefined {
  return bytes[0] === 0 && bytes.length >= HEADER_BYTES ? bytes.readUInt32BE(1) : undefined;
}

async function decoderOf({ type, text, references }: FetchedSchema): Promise<Decoder> {
  if (type === 'JSON') return (json) => json;
  if (type === 'AVRO') return avroDecoder(text, [...references.values()]);
  if (type === 'PROTOBUF') return (await import('./protobuf.js')).protobufDecoder(text, references);
  throw new Error(`its type is ${type}`);
}
