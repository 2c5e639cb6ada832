import { Topics, type Settings } from '#core';
import { createKafka } from './client.js';
import { describeGroups } from './kafkajs/authorized-operations.js';
import { lowLevelClientOf, type LowLevelBroker, type LowLevelClient } from './kafkajs/low-level.js';
import { Replaceable } from './replaceable.js';

/** A commit of -1 is no position, so tools that watch lag pass over it. */
const NO_OFFSET = '-1';
/** What a consumer that is in no group commits with. */
const NO_MEMBER = { groupGenerationId: -1, memberId: '' };

/**
 * Reads and writes the note in Kafka that names the database which owns a prefix. The note is the metadata of a commit
 * of the group `<prefix>.owner`, so it needs no extra topic or ACL. Kafka drops it when it expires or when the replay
 * topic is deleted.
 */
export class PrefixOwner {
  private readonly client: Replaceable<LowLevelClient>;
  private readonly topics: Topics;

  constructor(settings: Settings) {
    this.client = new Replaceable(() => lowLevelClientOf(createKafka(settings)));
    this.topics = new Topics(settings.prefix);
  }

  async read(): Promise<string | undefined> {
    const groupId = this.topics.group('owner');
    const { responses } = await this.askCoordinator(groupId, (broker) =>
      broker.offsetFetch({ groupId, topics: [] }),
    );
    return responses[0]?.partitions[0]?.metadata ?? undefined;
  }

  /** The replay topic must exist. */
  async write(owner: string): Promise<void> {
    const groupId = this.topics.group('owner');
    const topics = [
      { topic: this.topics.replay, partitions: [{ partition: 0, offset: NO_OFFSET, metadata: owner }] },
    ];
    await this.askCoordinator(groupId, (broker) => broker.offsetCommit({ groupId, ...NO_MEMBER, topics }));
  }

  /** Whether any process reads under this prefix. One that was killed counts until its session ends. */
  async isInUse(): Promise<boolean> {
    const { topics } = this;
    for (const groupId of [
      topics.deliveryGroup(topics.shared),
      topics.group('replay'),
      topics.group('retry'),
    ]) {
      const [group] = await this.askCoordinator(groupId, (broker) => describeGroups(broker, [groupId]));
      if (group?.members) return true;
    }
    return false;
  }

  close(): Promise<void> {
    return this.client.close();
  }

  private askCoordinator<Answer>(
    groupId: string,
    question: (broker: LowLevelBroker) => Promise<Answer>,
  ): Promise<Answer> {
    return this.client.use(async (client) => {
      if (client.getNodeIds().length === 0) await client.refreshMetadata();
      return question(await client.findGroupCoordinator({ groupId }));
    });
  }
}
