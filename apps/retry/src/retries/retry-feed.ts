import { Controller, Injectable } from '@nestjs/common';
import { EventPattern, Payload } from '@nestjs/microservices';
import { Cluster, type Feed, type KafkaRecord, type RecordBatch, type Subscription } from '#bus';
import { SECOND, Settings, Topics, decodeTicket } from '#core';
import { Forwarder } from './forwarder.js';

const WAITING_TICKETS = 'waiting tickets';

/** The retry topics: those of the schedule, and any that an earlier schedule left with tickets in them. */
@Injectable()
export class RetryFeed implements Feed {
  readonly pattern = WAITING_TICKETS;
  private hasMadeTopics = false;

  constructor(
    private readonly cluster: Cluster,
    private readonly settings: Settings,
    private readonly topics: Topics,
    private readonly forwarder: Forwarder,
  ) {}

  async subscriptions(): Promise<Subscription[]> {
    // These two are created early, so that operators can subscribe to them before the first record is written.
    if (!this.hasMadeTopics) {
      await this.cluster.ensureOwnTopics([this.topics.deadLetter, this.topics.rejected]);
    }
    this.hasMadeTopics = true;

    const scheduled = this.settings.retrySchedule.map((step) => this.topics.retry(step));
    const existing = [...(await this.cluster.topicNames(10 * SECOND))].filter((topic) =>
      this.topics.stepOf(topic),
    );
    return [
      {
        groupId: this.topics.group('retry'),
        topics: [...new Set([...scheduled, ...existing])].sort(),
        readAhead: { records: 32_768, bytes: Infinity },
        fetchBytesPerPartition: 32 * 1024,
        maxWaitMs: 250,
      },
    ];
  }

  /** Commits the oldest ticket's due time with the offset, where the sweeper of any process can read it. */
  noteOn({ value }: KafkaRecord): string {
    return String(decodeTicket(value)?.due ?? 0);
  }

  drain(): Promise<void> {
    return this.forwarder.drain();
  }
}

@Controller()
export class RetryController {
  constructor(private readonly forwarder: Forwarder) {}

  @EventPattern(WAITING_TICKETS)
  onWaitingTickets(@Payload() batch: RecordBatch): void {
    this.forwarder.take(batch);
  }
}
