import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { Cluster } from '#bus';
import { Settings, Topics, groupBy, partitionName, type TopicPartition } from '#core';
import { EndpointCache } from '#pipeline';
import { Log, Metrics } from '#runtime';
import { StepLimit, endpointsWithDueDeliveries, parkOverdue, type Endpoint } from '#store';

const REPAIRS_PER_STATEMENT = 2000;

/** Every ticket that was due by `time` has an offset below `end` in its delivery partition, or is lost. */
interface Mark {
  time: number;
  end: number;
}

/**
 * Finds deliveries whose tickets were lost, and parks them so that their lanes pull them. It notes each partition's end
 * offset and the time in a `Mark`. Once the group has committed past that offset, a delivery that was due by that time
 * and still waits has lost its ticket. A backlog therefore delays the check, and is never taken for a loss.
 */
@Injectable()
export class Sweeper {
  private readonly limit = new StepLimit(REPAIRS_PER_STATEMENT);
  private marks = new Map<string, Mark>();

  constructor(
    private readonly db: EntityManager,
    private readonly cluster: Cluster,
    private readonly endpoints: EndpointCache,
    private readonly topics: Topics,
    private readonly settings: Settings,
    private readonly metrics: Metrics,
    private readonly log: Log,
  ) {}

  async sweep(): Promise<void> {
    // Tickets of deliveries that fell due after this may still be on their way to Kafka.
    const recently = Date.now() - this.settings.sweepIntervalMs;
    const overdue = await this.endpointsOverdueAt(recently);
    const earlierMarks = this.marks;
    this.marks = new Map();
    if (overdue.length === 0) return;

    // The retry topics are read first, so a ticket that has left one is below the end offsets that are read next. The
    // margin covers tickets that several processes wrote to a retry topic slightly out of due order.
    const time = Math.min(recently, (await this.oldestRetryDue()) - this.settings.sweepIntervalMs);
    const homes = overdue.flatMap((endpoint) => this.homesOf(endpoint));
    const clearedUpTo = new Map<string, number>();

    for (const [groupId, partitions] of groupBy(homes, ({ topic }) => this.topics.deliveryGroup(topic))) {
      const ranges = await this.cluster.logs.rangesOf(new Set(partitions.map(({ topic }) => topic)));
      const commits = await this.cluster.commitsOf(groupId);
      for (const home of new Set(partitions.map(partitionName))) {
        const range = ranges.get(home);
        // A partition with no leader still holds its tickets.
        if (range === null) continue;
        const { start, end } = range ?? { start: 0, end: 0 };
        const committed = Math.max(commits.get(home)?.offset ?? 0, start);
        const earlier = earlierMarks.get(home);
        // If the end offset went down, the topic was recreated and the earlier mark no longer applies.
        const mark = earlier && earlier.end <= end && committed < end ? earlier : { time, end };
        const isPassed = committed >= mark.end;
        if (isPassed) clearedUpTo.set(home, mark.time);
        this.marks.set(home, isPassed ? { time, end } : mark);
      }
    }

    const timeFor = (endpoint: Endpoint): number =>
      Math.min(...this.homesOf(endpoint).map((home) => clearedUpTo.get(partitionName(home)) ?? 0));
    for (const [cleared, endpoints] of groupBy(overdue, timeFor)) {
      if (cleared > 0) await this.repair(endpoints, cleared);
    }
  }

  /** The endpoint's partition, and its former one if it has moved, since tickets may remain there. */
  private homesOf(endpoint: Endpoint): TopicPartition[] {
    return [this.topics.homeOf(endpoint), this.topics.formerHomeOf(endpoint) ?? []].flat();
  }

  private async endpointsOverdueAt(time: number): Promise<Endpoint[]> {
    const seqs = await endpointsWithDueDeliveries(this.db, { parked: false, time });
    if (seqs.length > 0) await this.endpoints.refresh();
    return seqs.flatMap((seq) => this.endpoints.get(seq) ?? []).filter(({ active }) => active);
  }

  /** The due time of the oldest ticket in any retry topic, or 0 if one holds tickets that no process has read yet. */
  private async oldestRetryDue(): Promise<number> {
    const retryTopics = [...(await this.cluster.topicNames())].filter((topic) => this.topics.stepOf(topic));
    const ranges = await this.cluster.logs.rangesOf(retryTopics);
    const commits = await this.cluster.commitsOf(this.topics.group('retry'));
    const dues = [...ranges].map(([partition, range]) => {
      const commit = commits.get(partition);
      // Waiting for a partition with no leader would hold up every endpoint's repairs, so its tickets count as lost.
      if (!range || Math.max(commit?.offset ?? 0, range.start) >= range.end) return Infinity;
      return Number(commit?.note) || 0;
    });
    return Math.min(...dues);
  }

  private async repair(overdue: Endpoint[], time: number): Promise<void> {
    const endpoints = overdue.map(({ seq }) => seq);
    const repairSome = async (limit: number): Promise<boolean> => {
      const repaired = await parkOverdue(this.db, { endpoints, time, limit });
      this.metrics.repairs.inc(repaired);
      if (repaired > 0) {
        this.log.warn({ deliveries: repaired }, 'repaired deliveries whose tickets were lost');
      }
      return repaired === limit;
    };
    while (await this.limit.run(repairSome));
  }
}
