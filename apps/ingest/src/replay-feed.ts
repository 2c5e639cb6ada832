import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { Cluster, type AssignedPartition, type Feed, type Start, type Subscription } from '#bus';
import { Topics, type Gap } from '#core';
import { storeGaps } from '#store';
import { Replayer } from './replayer.js';
import { SourceLocator } from './source-locator.js';

export const REPLAY_LINES = 'replay lines';

@Injectable()
export class ReplayFeed implements Feed {
  readonly pattern = REPLAY_LINES;

  constructor(
    private readonly db: EntityManager,
    private readonly cluster: Cluster,
    private readonly locator: SourceLocator,
    private readonly topics: Topics,
    private readonly replayer: Replayer,
  ) {}

  subscriptions(): Subscription[] {
    return [
      {
        groupId: this.topics.group('replay'),
        topics: [this.topics.replay],
        readAhead: { records: 8192, bytes: 16 * 1024 * 1024 },
        fetchBytesPerPartition: 1024 * 1024,
        maxWaitMs: 250,
      },
    ];
  }

  /** Reading a dead letter twice replays it only once, so a log that has shrunk is read again from its start. */
  async locate({ topic, partition, position }: AssignedPartition): Promise<Start> {
    const { start, end } = await this.cluster.logs.open({ topic, partition });
    if (position === undefined || position > end) return { offset: start };
    if (position < start) {
      const gap: Gap = { topic, partition, cause: 'deleted', firstOffset: position, lastOffset: start - 1 };
      await storeGaps(this.db, [gap]);
      this.locator.report(gap);
    }
    return { offset: Math.max(position, start) };
  }

  drain(): Promise<void> {
    return this.replayer.drain();
  }
}
