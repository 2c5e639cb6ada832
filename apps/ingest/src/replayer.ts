import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import type { AssignedPartition, KafkaRecord, RecordBatch } from '#bus';
import {
  groupBy,
  partitionName,
  readReplayRequest,
  subjectOfLine,
  type BatchLimit,
  type Rejection,
  type ReplayRequest,
} from '#core';
import { REPLAY_REFUSALS } from '#pipeline';
import { Batcher, Log, Metrics, retryUntilDone } from '#runtime';
import { AuditEntry, replayDeliveries, storeRejections, writeInParts } from '#store';

const BY_KAFKA = {
  keyId: 'kafka',
  keyName: 'the replay topic',
  action: 'dead_letter.replay',
  fields: [],
  status: 202,
};

interface Line {
  partition: AssignedPartition;
  record: KafkaRecord;
  /** Undefined if it is not a dead letter. */
  request: ReplayRequest | undefined;
}

/** Few, since a replay holds locks that other tenants' ordered events need. */
const PER_TRANSACTION: BatchLimit<Line> = {
  items: 200,
  bytes: 1024 * 1024,
  bytesOf: ({ record }) => record.value?.length ?? 0,
  tenantOf: ({ request }) => request?.tenant ?? '',
};

/** Replays the deliveries that dead letters name. Writing the same line again does not replay it again. */
@Injectable()
export class Replayer {
  private readonly lines = new Batcher<Line>(PER_TRANSACTION, (lines) =>
    retryUntilDone(this.log, 'replay dead letters', () => writeInParts(lines, (part) => this.replay(part))),
  );

  constructor(
    private readonly db: EntityManager,
    private readonly metrics: Metrics,
    private readonly log: Log,
  ) {}

  take({ partition, records }: RecordBatch): void {
    for (const record of records) {
      if (record.value?.length) {
        this.lines.add({ partition, record, request: readReplayRequest(record.value) });
      } else {
        this.metrics.replays.inc({ result: 'skipped' });
        partition.finish(record);
      }
    }
  }

  drain(): Promise<void> {
    return this.lines.drained();
  }

  private async replay(lines: Line[]): Promise<void> {
    const requests = lines.flatMap(({ request }) => request ?? []);
    // In one transaction, since a second try would find them already replayed and audit nothing.
    const results = await this.db.transaction(async (db) => {
      const results = await replayDeliveries(
        db,
        requests.map(({ webhook_id, event_id, serial }) => ({
          webhookId: webhook_id,
          eventId: event_id,
          serial,
        })),
      );
      if (results.includes('queued')) await db.insert(AuditEntry, { ...BY_KAFKA, target: rangeOf(lines) });
      return results;
    });
    const resultOf = new Map(requests.map((request, index) => [request, results[index]]));
    const rejections = lines.flatMap(({ record, request }): Rejection[] => {
      const reason = REPLAY_REFUSALS[(request && resultOf.get(request)) ?? 'unreadable'];
      const { value } = record;
      return reason && value ? [{ ...record, value, reason, subject: subjectOfLine(value) }] : [];
    });
    await storeRejections(this.db, rejections);

    const accepted = results.filter((result) => result === 'queued').length;
    this.metrics.replays.inc({ result: 'accepted' }, accepted);
    this.metrics.replays.inc({ result: 'rejected' }, rejections.length);
    this.metrics.replays.inc({ result: 'repeated' }, lines.length - accepted - rejections.length);
    for (const { partition, record } of lines) partition.finish(record);
  }
}

/** The offsets that these lines lie between, as the audit log names them. */
function rangeOf(lines: Line[]): string {
  const ranges = Array.from(
    groupBy(lines, ({ partition }) => partitionName(partition)),
    ([name, ofPartition]) => {
      const offsets = ofPartition.map(({ record }) => record.offset);
      return `${name}@${Math.min(...offsets)}-${Math.max(...offsets)}`;
    },
  );
  return ranges.join();
}
