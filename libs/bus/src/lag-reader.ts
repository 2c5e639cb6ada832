import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { RATE_SPAN_MS, SECOND, Settings, Topics, partitionName, sourceOf } from '#core';
import { createKafka } from './client.js';
import { lowLevelClientOf, type LowLevelClient } from './kafkajs/low-level.js';
import { TIMESTAMP_OF, byPartitionName, offsetsOf, partitionsIn, type LedPartition } from './logs.js';
import { OffsetHistory, type Ends } from './offset-history.js';
import { Replaceable } from './replaceable.js';
import { RetentionWatch, type UnreadPartition } from './retention-watch.js';

export const STAGES = ['sources', 'replay', 'delivery'] as const;
export type Stage = (typeof STAGES)[number];

/** Records that their consumer group has yet to commit. */
export interface Lag {
  stages: Record<Stage, number>;
  /** By step. These wait on purpose, until they are due. */
  retrySteps: Record<string, number>;
  /** By topic. */
  sources: Map<string, number>;
  /** By the partition's name. */
  partitions: Map<string, number>;
  /** Not lag, but the records lately written to each source and retry topic. */
  arrivalsPerSecond: Map<string, number>;
  /** By source topic, the unread records that its retention is about to remove. */
  nearExpiry: Map<string, number>;
  /** By source topic, the records that were removed after its last commit, and that no reader has reported yet. */
  expired: Map<string, number>;
  /** The names of the partitions with no leader. Their lag is not known, and counts as 0. */
  leaderless: string[];
}

type Reader = { groupId: string } & ({ stage: Stage } | { step: string });
type ReadPartition = LedPartition & { reader: Reader };

/** Reads the lag of all of Hookline's groups, in two or three requests for each broker and two for each group. */
@Injectable()
export class LagReader implements OnApplicationShutdown {
  private readonly client: Replaceable<LowLevelClient>;
  private readonly history = new OffsetHistory();
  private readonly retention = new RetentionWatch();

  constructor(
    private readonly settings: Settings,
    private readonly topics: Topics,
  ) {
    this.client = new Replaceable(() => lowLevelClientOf(createKafka(settings)));
  }

  read(): Promise<Lag> {
    return this.client.use(async (client) => {
      await client.refreshMetadata();
      const partitions = this.partitionsIn(client);
      const metered = partitions.filter(({ reader }) => 'step' in reader || reader.stage === 'sources');
      const now = Date.now();
      const [commits, starts, ends, baseline] = await Promise.all([
        commitsOf(client, partitions),
        offsetsOf(client, partitions, () => TIMESTAMP_OF.start),
        offsetsOf(client, partitions, () => TIMESTAMP_OF.end),
        this.history.baselineFor(now, RATE_SPAN_MS) ?? endsAt(client, metered, now - RATE_SPAN_MS),
      ]);
      this.history.add({ at: now, offsets: ends });
      const unattached = this.unattachedSources(partitions, commits);
      const lag: Lag = {
        stages: { sources: 0, replay: 0, delivery: 0 },
        retrySteps: Object.fromEntries(this.settings.retrySchedule.map((step) => [step, 0])),
        sources: new Map(),
        partitions: new Map(),
        arrivalsPerSecond: arrivalRates(metered, baseline, { at: now, offsets: ends }),
        nearExpiry: new Map(),
        expired: new Map(),
        leaderless: partitions.filter(({ leader }) => leader < 0).map(partitionName),
      };
      const behind: UnreadPartition[] = [];
      for (const { reader, ...partition } of partitions) {
        const name = partitionName(partition);
        const position = Math.max(commits.get(name) ?? 0, starts.get(name) ?? 0);
        const records = unattached.has(partition.topic) ? 0 : Math.max((ends.get(name) ?? 0) - position, 0);
        lag.partitions.set(name, records);
        if ('stage' in reader && reader.stage === 'sources') {
          addTo(lag.sources, partition.topic, records);
          addTo(lag.nearExpiry, partition.topic, 0);
          addTo(lag.expired, partition.topic, position - (commits.get(name) ?? position));
          if (records > 0) {
            behind.push({ ...partition, position, start: starts.get(name) ?? 0, end: position + records });
          }
        }
        if ('stage' in reader) lag.stages[reader.stage] += records;
        else lag.retrySteps[reader.step] = (lag.retrySteps[reader.step] ?? 0) + records;
      }
      for (const [{ topic }, records] of await this.retention.nearExpiry(client, behind)) {
        addTo(lag.nearExpiry, topic, records);
      }
      return lag;
    });
  }

  onApplicationShutdown(): Promise<void> {
    return this.client.close();
  }

  private partitionsIn(client: LowLevelClient): ReadPartition[] {
    return partitionsIn(client).flatMap((partition) => {
      const reader = this.readerOf(partition.topic);
      return reader ? { ...partition, reader } : [];
    });
  }

  private readerOf(topic: string): Reader | undefined {
    const { topics, settings } = this;
    if (topic === topics.shared || topics.blockOf(topic) !== undefined) {
      return { groupId: topics.deliveryGroup(topic), stage: 'delivery' };
    }
    if (topic === topics.replay) return { groupId: topics.group('replay'), stage: 'replay' };
    if (sourceOf(settings, topic)) {
      return { groupId: topics.group('ingest'), stage: 'sources' };
    }
    const step = topics.stepOf(topic);
    return step ? { groupId: topics.group('retry'), step } : undefined;
  }

  /** Source topics that start at their end and have no commit yet. What they hold is never sent, so it is not lag. */
  private unattachedSources(partitions: ReadPartition[], commits: Map<string, number>): Set<string> {
    const topics = [...new Set(partitions.map(({ topic }) => topic))];
    const unattached = new Set(
      topics.filter((topic) => sourceOf(this.settings, topic)?.fromBeginning === false),
    );
    for (const partition of partitions) {
      if (commits.has(partitionName(partition))) unattached.delete(partition.topic);
    }
    return unattached;
  }
}

function addTo(sums: Map<string, number>, key: string, amount: number): void {
  sums.set(key, (sums.get(key) ?? 0) + amount);
}

function arrivalRates(partitions: ReadPartition[], before: Ends, after: Ends): Map<string, number> {
  const rates = new Map<string, number>();
  for (const partition of partitions) {
    const name = partitionName(partition);
    const [from, to] = [before.offsets.get(name) ?? -1, after.offsets.get(name) ?? 0];
    const records = from < 0 ? 0 : Math.max(to - from, 0);
    addTo(rates, partition.topic, (records * SECOND) / (after.at - before.at));
  }
  return rates;
}

/** The end offsets at a past time, judged by record timestamps. An offset is -1 if nothing was written since. */
async function endsAt(client: LowLevelClient, partitions: ReadPartition[], at: number): Promise<Ends> {
  return { at, offsets: await offsetsOf(client, partitions, () => at) };
}

async function commitsOf(client: LowLevelClient, partitions: ReadPartition[]): Promise<Map<string, number>> {
  const groupIds = [...new Set(partitions.map(({ reader }) => reader.groupId))];
  const answers = groupIds.map(async (groupId) =>
    (await client.findGroupCoordinator({ groupId })).offsetFetch({ groupId, topics: [] }),
  );
  return byPartitionName(await Promise.all(answers));
}
