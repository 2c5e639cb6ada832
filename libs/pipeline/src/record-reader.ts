import { Injectable } from '@nestjs/common';
import type { KafkaRecord } from '#bus';
import { InvalidEvent, LATEST_TIME, Settings, derivedEventId, readEvent, type WebhookEvent } from '#core';
import { traceparentIn } from '#runtime';

/** Makes events of the records on source topics. */
@Injectable()
export class RecordReader {
  constructor(private readonly settings: Settings) {}

  /** Null for a tombstone. */
  read(record: KafkaRecord): WebhookEvent | InvalidEvent | null {
    if (!record.value) return null;
    const event = readEvent(record.value, {
      id: () => derivedEventId(record),
      publishedAt: timeOf(record),
      key: record.key,
      tenant: this.settings.defaultTenant,
      apiVersion: this.settings.apiVersion,
    });
    if (this.settings.isTracing && !(event instanceof InvalidEvent)) {
      event.trace = traceparentIn(record.headers.get('traceparent'));
    }
    return event;
  }
}

/** A producer can set any number as the timestamp, or none. */
function timeOf({ timestamp }: KafkaRecord): number {
  return timestamp > 0 && timestamp <= LATEST_TIME ? timestamp : Date.now();
}
