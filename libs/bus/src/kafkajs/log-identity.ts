// Reads what identifies a log: its topic's id (Metadata version 10, Kafka 2.8) and its leader epochs (KIP-320).
import type { TopicPartition } from '#core';
import type { LowLevelBroker } from './low-level.js';
import { Encoder, ask, errorOf, supports, type Decoder } from './raw-request.js';

const METADATA = { apiName: 'Metadata', apiKey: 3, apiVersion: 10 };
const OFFSET_FOR_LEADER_EPOCH = { apiName: 'OffsetForLeaderEpoch', apiKey: 23, apiVersion: 3 };

const NO_TOPIC_ID = Buffer.alloc(16);
const NO_TAGGED_FIELDS = 0;
const UNKNOWN = -1;

export interface TopicLog {
  /** `<cluster id>/<topic id>`. Null if the broker gives topics no ids. */
  logId: string | null;
  /** A leader of -1 is none. */
  partitions: { partition: number; leader: number; leaderEpoch: number | null }[];
}

/** It rejects if the topic does not exist or may not be seen. */
export async function describeLog(broker: LowLevelBroker, topic: string): Promise<TopicLog> {
  if (!supports(broker, METADATA)) {
    const partitions = (await broker.metadata([topic])).topicMetadata[0]?.partitionMetadata ?? [];
    return {
      logId: null,
      partitions: partitions.map(({ partitionId, leader }) => ({
        partition: partitionId,
        leader,
        leaderEpoch: null,
      })),
    };
  }
  const request = new Encoder()
    .writeUVarInt(NO_TAGGED_FIELDS) // The end of the header
    .writeUVarInt(2) // One topic, since a compact array's length is one more
    .writeBuffer(NO_TOPIC_ID)
    .writeUVarIntString(topic)
    .writeUVarInt(NO_TAGGED_FIELDS)
    .writeBoolean(false) // Create missing topics
    .writeBoolean(false) // Report rights on the cluster
    .writeBoolean(false) // Report rights on each topic
    .writeUVarInt(NO_TAGGED_FIELDS);
  return readLog(await ask(broker, METADATA, request));
}

function readLog(answer: Decoder): TopicLog {
  const skipTaggedFields = (): void => {
    for (let left = answer.readUVarInt(); left > 0; left--) {
      answer.readUVarInt(); // Tag
      answer.readBytes(answer.readUVarInt());
    }
  };
  skipTaggedFields();
  answer.readInt32(); // Throttle time
  answer.readUVarIntArray(() => {
    // Each broker's id, host, port and rack.
    for (let pair = 0; pair < 2; pair++) {
      answer.readInt32();
      answer.readUVarIntString();
    }
    skipTaggedFields();
  });
  const clusterId = answer.readUVarIntString();
  answer.readInt32(); // Controller
  answer.readUVarInt(); // The number of topics
  const errorCode = answer.readInt16();
  if (errorCode !== 0) throw errorOf(errorCode);
  answer.readUVarIntString(); // Name
  const topicId = answer.readBytes(NO_TOPIC_ID.length) ?? NO_TOPIC_ID;
  answer.readBoolean(); // Whether it is internal
  const partitions = answer.readUVarIntArray(() => {
    answer.readInt16(); // An error, which the leader tells of too
    const [partition, leader, epoch] = [answer.readInt32(), answer.readInt32(), answer.readInt32()];
    // All replicas, those in sync and those offline.
    for (let list = 0; list < 3; list++) answer.readUVarIntArray(() => answer.readInt32());
    skipTaggedFields();
    return { partition, leader, leaderEpoch: epoch === UNKNOWN ? null : epoch };
  });
  const logId = topicId.equals(NO_TOPIC_ID) ? null : `${clusterId ?? ''}/${topicId.toString('base64url')}`;
  return { logId, partitions };
}

/** The offset after the last record that the leader holds from `epoch` or earlier. Undefined if it cannot tell. */
export async function endOfEpoch(
  leader: LowLevelBroker,
  { topic, partition }: TopicPartition,
  epoch: number,
): Promise<number | undefined> {
  if (!supports(leader, OFFSET_FOR_LEADER_EPOCH)) return undefined;
  const request = new Encoder()
    .writeInt32(UNKNOWN) // No replica asks
    .writeInt32(1)
    .writeString(topic)
    .writeInt32(1)
    .writeInt32(partition)
    .writeInt32(UNKNOWN) // The current epoch
    .writeInt32(epoch);
  const answer = await ask(leader, OFFSET_FOR_LEADER_EPOCH, request);
  answer.readInt32(); // Throttle time
  answer.readInt32(); // The number of topics
  answer.readString(); // Name
  answer.readInt32(); // The number of partitions
  const errorCode = answer.readInt16();
  if (errorCode !== 0) throw errorOf(errorCode);
  answer.readInt32(); // Partition
  answer.readInt32(); // The epoch that was found
  const end = Number(answer.readInt64());
  return end === UNKNOWN ? undefined : end;
}
