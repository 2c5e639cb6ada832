import { Controller, Injectable } from '@nestjs/common';
import { EventPattern, Payload } from '@nestjs/microservices';
import type { AssignedPartition, Feed, RecordBatch, Subscription } from '#bus';
import { Settings, TOPICS_PER_BLOCK, Topics, groupBy } from '#core';
import { EndpointCache } from '#pipeline';
import { Lanes } from './lanes.js';

const TICKETS = 'tickets';

/** The next block is opened when this few topics are free, so a new endpoint finds its topic being read. */
const SPARE_TOPICS = 8;

const FETCH = { fetchBytesPerPartition: 32 * 1024, maxWaitMs: 250 };

/** The endpoint topics, with a consumer to each block of them, and the shared topic. */
@Injectable()
export class TicketFeed implements Feed {
  readonly pattern = TICKETS;
  /** It never shrinks, so that deleting an endpoint causes no rebalance. */
  private topicCount = 0;

  constructor(
    private readonly endpoints: EndpointCache,
    private readonly lanes: Lanes,
    private readonly settings: Settings,
    private readonly topics: Topics,
  ) {}

  async subscriptions(): Promise<Subscription[]> {
    if (this.endpoints.revision < 0) await this.endpoints.refresh();
    let inUse = 0;
    for (const { topicNumber, formerTopicNumber } of this.endpoints.all()) {
      inUse = Math.max(inUse, (topicNumber ?? -1) + 1, (formerTopicNumber ?? -1) + 1);
    }
    const wholeBlocks = Math.ceil((inUse + SPARE_TOPICS) / TOPICS_PER_BLOCK) * TOPICS_PER_BLOCK;
    // Endpoints keep their topics when the budget is lowered.
    this.topicCount = Math.max(this.topicCount, inUse, Math.min(wholeBlocks, this.settings.topicBudget));

    const own = Array.from({ length: this.topicCount }, (_, number) => this.topics.endpoint(number));
    return [...groupBy([...own, this.topics.shared], (topic) => this.topics.deliveryGroup(topic))].map(
      ([groupId, topics]) => ({
        groupId,
        topics,
        // A full lane pauses its own topic. On the shared one it parks, well before this much is unfinished.
        readAhead: { records: topics.includes(this.topics.shared) ? 131_072 : 16_384, bytes: Infinity },
        ...FETCH,
      }),
    );
  }

  async prepare(partitions: AssignedPartition[]): Promise<undefined> {
    await this.lanes.adopt(partitions);
  }

  drain(): Promise<void> {
    return this.lanes.leave();
  }
}

@Controller()
export class DeliveryController {
  constructor(private readonly lanes: Lanes) {}

  @EventPattern(TICKETS)
  onTickets(@Payload() batch: RecordBatch): void {
    this.lanes.take(batch);
  }
}
