import { Injectable } from '@nestjs/common';
import type { KafkaRecord } from '#bus';
import {
  InvalidEvent,
  LATEST_TIME,
  Settings,
  Skipped,
  decodesKey,
  derivedEventId,
  envelopeSource,
  readRecord,
  sourceOf,
  type Decode,
  type Source,
  type WebhookEvent,
} from '#core';
import { SchemaRegistry, encodedPart, type Encoded } from '#registry';
import { retryUntilDone, traceparentIn, type Log } from '#runtime';

type ReadableRecord = Omit<KafkaRecord, 'weight'>;

/** Makes events of the records on source topics. */
@Injectable()
export class RecordReader {
  private readonly registry: SchemaRegistry;
  private readonly sources = new Map<string, { source: Source; decodesKey: boolean }>();

  /** The batches that wait for the schema registry, each with its reason. */
  private readonly waits = new Map<ReadableRecord[], string>();

  constructor(private readonly settings: Settings) {
    this.registry = new SchemaRegistry(settings.schemaRegistryUrl);
  }

  get problems(): string[] {
    return [...this.waits.values()];
  }

  /** Whether every schema that these records name is at hand. */
  isReadyFor(records: ReadableRecord[]): boolean {
    return this.encodedParts(records).every((part) => this.registry.isReadyFor(part));
  }

  /** It rejects while the registry is unavailable. */
  prepareFor(records: ReadableRecord[]): Promise<void> {
    return this.registry.prepareFor(this.encodedParts(records));
  }

  /** Prepares for one partition's records, however long the registry is unavailable, or until `signal` aborts. */
  async waitFor(records: ReadableRecord[], log: Log, signal: AbortSignal): Promise<void> {
    const prepare = (): Promise<void> =>
      this.prepareFor(records).catch((error: unknown) => {
        this.waits.set(records, `${records[0]?.topic ?? ''} waits for a schema. ${(error as Error).message}`);
        throw error;
      });
    await retryUntilDone(log, 'fetch a schema', prepare, signal).finally(() => this.waits.delete(records));
  }

  /** Call it once `isReadyFor`, or straight after `prepareFor`. */
  read(record: ReadableRecord): WebhookEvent | InvalidEvent | Skipped {
    if (record.fault) return new InvalidEvent(record.fault);
    const defaults = {
      id: () => derivedEventId(record),
      publishedAt: timeOf(record),
      key: record.key,
      tenant: this.settings.defaultTenant,
      apiVersion: this.settings.apiVersion,
    };
    const event = readRecord(record, this.sourceOf(record.topic).source, defaults, this.decode);
    if (this.settings.isTracing && !(event instanceof InvalidEvent || event instanceof Skipped)) {
      event.trace = traceparentIn(record.headers.get('traceparent'));
    }
    return event;
  }

  /** JSON for bytes that name a schema, and others as they are. @throws Unreadable */
  readonly decode: Decode = (bytes, part, record) =>
    this.registry.decode(record, part, this.sourceOf(record.topic).source.protobufIndexes) ?? bytes;

  private encodedParts(records: ReadableRecord[]): Encoded[] {
    const parts: Encoded[] = [];
    for (const record of records) {
      if (record.fault) continue;
      const value = encodedPart(record, 'value');
      const key = encodedPart(record, 'key');
      if (value) parts.push(value);
      if (key && this.sourceOf(record.topic).decodesKey) parts.push(key);
    }
    return parts;
  }

  private sourceOf(topic: string): { source: Source; decodesKey: boolean } {
    let known = this.sources.get(topic);
    if (!known) {
      const source = sourceOf(this.settings, topic) ?? envelopeSource(topic);
      this.sources.set(topic, (known = { source, decodesKey: decodesKey(source) }));
    }
    return known;
  }
}

/** A producer can set any number as the timestamp, or none. */
function timeOf({ timestamp }: ReadableRecord): number {
  return timestamp > 0 && timestamp <= LATEST_TIME ? timestamp : Date.now();
}
