// kafkajs fails a whole request when one partition in its answer has an error, and moves a consumer whose offset
// is out of range without a word. With these repairs, trouble stays with its partition, and Hookline alone
// decides where each is read from.
import { createRequire } from 'node:module';
import type { Batch } from 'kafkajs';
import type { FetchedPartition } from './aborted-records.js';
import { errorOf } from './raw-request.js';

const require = createRequire(import.meta.url);

/** A partition's error, made the only message of its batch so that kafkajs passes it on to our handler. */
interface FetchFailure {
  failure: Error & { type: string };
}

export function failureIn({ messages }: Pick<Batch, 'messages'>): FetchFailure['failure'] | undefined {
  return (messages[0] as Partial<FetchFailure> | undefined)?.failure;
}

/** Turns a fetched partition's error, if it has one, into a message. */
export function passOnFailure(partition: FetchedPartition & { errorCode: number }): void {
  if (partition.errorCode === 0) return;
  const message = {
    failure: errorOf(partition.errorCode),
    offset: String(Number.MAX_SAFE_INTEGER),
    isControlRecord: false,
    batchContext: { producerId: '', inTransaction: false },
  };
  partition.messages = [message];
}

interface MetadataAnswer {
  topicMetadata: { topicErrorCode: number }[];
}

const LEADER_NOT_AVAILABLE = 5;

/** A partition with no leader is listed with the leader -1. A topic that is missing or forbidden still fails. */
export function tolerateLeaderlessPartitions(): void {
  const response = require('kafkajs/src/protocol/requests/metadata/v0/response') as object;
  // The parsers of later protocol versions import this function, so replacing it here covers them all.
  const parse = (answer: MetadataAnswer): MetadataAnswer => {
    const failed = answer.topicMetadata.find(
      ({ topicErrorCode }) => topicErrorCode !== 0 && topicErrorCode !== LEADER_NOT_AVAILABLE,
    );
    if (failed) throw errorOf(failed.topicErrorCode);
    return answer;
  };
  Object.assign(response, { parse });
}

interface OffsetManager {
  memberAssignment: Record<string, number[]>;
  committedOffsets: () => Record<string, Record<number, string> | undefined>;
  resolveOffsets: (this: OffsetManager) => void;
}

/**
 * kafkajs would look up a start for every partition before it fetches any, which one with no leader prevents.
 * Hookline seeks each partition before resuming it, so kafkajs needs only a placeholder.
 */
export function skipStartLookups(): void {
  const { prototype } = require('kafkajs/src/consumer/offsetManager') as { prototype: OffsetManager };
  const filledIn = new WeakSet<OffsetManager>();
  prototype.resolveOffsets = function () {
    if (filledIn.has(this)) return;
    filledIn.add(this);
    for (const [topic, partitions] of Object.entries(this.memberAssignment)) {
      this.committedOffsets()[topic] = Object.fromEntries(partitions.map((partition) => [partition, '0']));
    }
  };
}

interface ConsumerGroup {
  cluster: { refreshMetadata: () => Promise<void> };
  fetch: (this: ConsumerGroup, nodeId: string) => Promise<Batch[]>;
}

/** A partition's error usually means that its leader has moved. */
export function refreshLeadersOnFailure(): void {
  const { prototype } = require('kafkajs/src/consumer/consumerGroup') as { prototype: ConsumerGroup };
  const { fetch } = prototype;
  prototype.fetch = async function (nodeId) {
    const batches = await fetch.call(this, nodeId);
    if (batches.some(failureIn)) await this.cluster.refreshMetadata().catch(crashIfTopicIsGone);
    return batches;
  };
}

/** kafkajs would wait for a deleted topic for ever. After a crash, the next consumer recreates it or leaves it out. */
function crashIfTopicIsGone(error: Error & { type?: string }): never {
  if (error.type !== 'UNKNOWN_TOPIC_OR_PARTITION') throw error;
  throw Object.assign(new Error(error.message), { retriable: false });
}
