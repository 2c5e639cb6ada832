import { groupBy, partitionName, type TopicPartition } from '#core';

export interface TopicFetch {
  topic: string;
  partitions: { partition: number; fetchOffset: string; maxBytes?: number }[];
}

interface SessionFields {
  sessionId: number;
  sessionEpoch: number;
  topics: TopicFetch[];
  forgottenTopics: { topic: string; partitions: number[] }[];
}

const LAST_EPOCH = 2 ** 31 - 1;

/**
 * Kafka's incremental fetch (KIP-227), for one consumer and one broker. A request names only the partitions
 * that have moved, and its answer only those with news, so a fetch costs the same for 64 topics as for one.
 */
export class FetchSession {
  private id = 0;
  private epoch = 0;
  private known = new Map<string, TopicPartition & { fetchOffset: string }>();

  /** Until `onAnswer`, the session counts as broken, so the request after a failed one starts afresh. */
  request(
    wanted: TopicFetch[],
  ): SessionFields & { onAnswer: (answer: { errorCode: number; sessionId: number }) => void } {
    const { id: sessionId, epoch: sessionEpoch, known: previous } = this;
    const current: typeof previous = new Map();
    const topics = wanted.flatMap(({ topic, partitions }) => {
      const moved = partitions.filter(({ partition, fetchOffset }) => {
        const name = partitionName({ topic, partition });
        current.set(name, { topic, partition, fetchOffset });
        return previous.get(name)?.fetchOffset !== fetchOffset;
      });
      return moved.length > 0 ? { topic, partitions: moved } : [];
    });
    const dropped = [...previous].filter(([name]) => !current.has(name)).map(([, partition]) => partition);
    const forgottenTopics = [...groupBy(dropped, ({ topic }) => topic)].map(([topic, partitions]) => ({
      topic,
      partitions: partitions.map(({ partition }) => partition),
    }));

    this.epoch = 0;
    this.known = new Map();
    const onAnswer = (answer: { errorCode: number; sessionId: number }): void => {
      // An id of 0 means that the broker keeps no session for us.
      this.id = answer.errorCode === 0 ? answer.sessionId : 0;
      if (this.id === 0) return;
      this.epoch = sessionEpoch === LAST_EPOCH ? 1 : sessionEpoch + 1;
      this.known = current;
    };
    return { sessionId, sessionEpoch, topics, forgottenTopics, onAnswer };
  }
}
