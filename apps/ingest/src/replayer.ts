import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import type { RecordBatch } from '#bus';
import { partitionName, readReplayRequest, subjectOfLine, type Rejection } from '#core';
import { REPLAY_REFUSALS } from '#pipeline';
import { Batcher, Log, Metrics, retryUntilDone } from '#runtime';
import { AuditEntry, replayDeliveries, storeRejections } from '#store';

const BY_KAFKA = {
  keyId: 'kafka',
  keyName: 'the replay topic',
  action: 'dead_letter.replay',
  fields: [],
  status: 202,
};

/** Replays the deliveries that dead letters name. Writing the same line again does not replay it again. */
@Injectable()
export class Replayer {
  private readonly batches = new Batcher<RecordBatch>({ items: 1 }, async (batches) => {
    for (const batch of batches) {
      await retryUntilDone(this.log, 'replay dead letters', () => this.replay(batch));
    }
  });

  constructor(
    private readonly db: EntityManager,
    private readonly metrics: Metrics,
    private readonly log: Log,
  ) {}

  take(batch: RecordBatch): void {
    this.batches.add(batch);
  }

  drain(): Promise<void> {
    return this.batches.drained();
  }

  private async replay({ partition, records }: RecordBatch): Promise<void> {
    const lines = records.flatMap(({ value, ...position }) =>
      value?.length ? { record: { ...position, value }, request: readReplayRequest(value) } : [],
    );
    const requests = lines.flatMap(({ request }) => request ?? []);
    const target = `${partitionName(partition)}@${records[0]?.offset ?? 0}-${records.at(-1)?.offset ?? 0}`;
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
      if (results.includes('queued')) await db.insert(AuditEntry, { ...BY_KAFKA, target });
      return results;
    });
    const resultOf = new Map(requests.map((request, index) => [request, results[index]]));
    const rejections = lines.flatMap(({ record, request }): Rejection[] => {
      const reason = REPLAY_REFUSALS[(request && resultOf.get(request)) ?? 'unreadable'];
      return reason ? [{ ...record, reason, subject: subjectOfLine(record.value) }] : [];
    });
    await storeRejections(this.db, rejections);

    const accepted = results.filter((result) => result === 'queued').length;
    this.metrics.replays.inc({ result: 'accepted' }, accepted);
    this.metrics.replays.inc({ result: 'rejected' }, rejections.length);
    this.metrics.replays.inc({ result: 'repeated' }, lines.length - accepted - rejections.length);
    this.metrics.replays.inc({ result: 'skipped' }, records.length - lines.length);
    for (const record of records) partition.finish(record);
  }
}
