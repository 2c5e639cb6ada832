import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { Cluster } from '#bus';
import { Settings, Topics, groupBy, partitionName, type TopicPartition } from '#core';
import { EndpointCache } from '#pipeline';
import { Log, Metrics } from '#runtime';
import { endpointsWithDueDeliveries, parkOverdue, type Endpoint } from '#store';

const REPAIRS_PER_STATEMENT = 2000;

/** Every ticket that was due by `time` stands before `end` in its delivery partition, or is lost. */
interface Mark {
  time: number;
  end: number;
}

/**
 * Repairs lost tickets, and only those. Once a partition's commit has passed its mark, a delivery there that
 * was due by the mark's time and still waits for its ticket will never get it. A backlog only delays the check.
 */
@Injectable()
export class Sweeper {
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
    // Tickets for anything later may still be on their way to Kafka.
    const recently = Date.now() - this.settings.sweepIntervalMs;
    const overdue = await this.endpointsOverdueAt(recently);
    const earlierMarks = this.marks;
    this.marks = new Map();
    if (overdue.length === 0) return;

    // In this order: a ticket that has left its tier by now is within the end offsets read afterwards.
    // The margin also covers tickets that several processes wrote to a tier slightly out of due order.
    const time = Math.min(recently, (await this.oldestDueInTiers()) - this.settings.sweepIntervalMs);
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
        // An end that went backwards belongs to a topic that was made again.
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

  /** Tickets can still be where an endpoint was before it moved. */
  private homesOf(endpoint: Endpoint): TopicPartition[] {
    return [this.topics.homeOf(endpoint), this.topics.formerHomeOf(endpoint) ?? []].flat();
  }

  private async endpointsOverdueAt(time: number): Promise<Endpoint[]> {
    const seqs = await endpointsWithDueDeliveries(this.db, { parked: false, time });
    if (seqs.length > 0) await this.endpoints.refresh();
    return seqs.flatMap((seq) => this.endpoints.get(seq) ?? []).filter(({ active }) => active);
  }

  /** 0 when a tier holds tickets that nobody has looked at yet. */
  private async oldestDueInTiers(): Promise<number> {
    const tiers = [...(await this.cluster.topicNames())].filter((topic) => this.topics.stepOf(topic));
    const ranges = await this.cluster.logs.rangesOf(tiers);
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
    let repaired;
    do {
      repaired = await parkOverdue(this.db, { endpoints, time, limit: REPAIRS_PER_STATEMENT });
      this.metrics.repairs.inc(repaired);
      if (repaired > 0) {
        this.log.warn({ deliveries: repaired }, 'repaired deliveries whose tickets were lost');
      }
    } while (repaired === REPAIRS_PER_STATEMENT);
  }
}
