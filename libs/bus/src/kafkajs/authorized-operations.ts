// Kafka 2.3 added the caller's rights to Metadata (version 8) and DescribeGroups (version 3). kafkajs stops at
// versions 6 and 2, so the two requests are written out here.
import type { LowLevelBroker } from './low-level.js';
import { Encoder, ask } from './raw-request.js';

const METADATA = { apiName: 'Metadata', apiKey: 3, apiVersion: 8 };
const DESCRIBE_GROUPS = { apiName: 'DescribeGroups', apiKey: 15, apiVersion: 3 };

const ERRORS = { none: 0, topicForbidden: 29, groupForbidden: 30 };
const OPERATION_BITS = { Read: 3, Write: 4, Describe: 8 };
const NOT_REPORTED = -(2 ** 31);

export interface TopicFacts {
  name: string;
  /** 0 if it does not exist, and undefined if the caller may not know. */
  partitions: number | undefined;
  /** Named as in ACLs. Undefined if Kafka did not say. */
  operations: string[] | undefined;
}

export interface GroupFacts {
  name: string;
  /** Undefined if the caller may not know, or the broker is not the group's coordinator. */
  members: number | undefined;
  operations: string[] | undefined;
}

export async function describeTopics(broker: LowLevelBroker, names: string[]): Promise<TopicFacts[]> {
  const request = new Encoder()
    .writeArray(names, 'string')
    .writeBoolean(false) // Create missing topics
    .writeBoolean(false) // Report rights on the cluster
    .writeBoolean(true); // Report rights on each topic
  const answer = await ask(broker, METADATA, request);
  answer.readInt32(); // Throttle time
  const readIds = (): number[] => answer.readArray(() => answer.readInt32());
  // Brokers, the cluster's id and the controller.
  answer.readArray(() => [answer.readInt32(), answer.readString(), answer.readInt32(), answer.readString()]);
  answer.readString();
  answer.readInt32();
  return answer.readArray(() => {
    const isForbidden = answer.readInt16() === ERRORS.topicForbidden;
    const name = answer.readString();
    answer.readBoolean(); // Whether it is internal
    const partitions = answer.readArray(() => [
      // Error, number, leader and its epoch; then all replicas, those in sync and those offline.
      ...[answer.readInt16(), answer.readInt32(), answer.readInt32(), answer.readInt32()],
      ...[readIds(), readIds(), readIds()],
    ]).length;
    const operations = operationsIn(answer.readInt32());
    return isForbidden ? { name, partitions: undefined, operations: [] } : { name, partitions, operations };
  });
}

export async function describeGroups(broker: LowLevelBroker, names: string[]): Promise<GroupFacts[]> {
  const request = new Encoder().writeArray(names, 'string').writeBoolean(true);
  const answer = await ask(broker, DESCRIBE_GROUPS, request);
  answer.readInt32(); // Throttle time
  return answer.readArray(() => {
    const error = answer.readInt16();
    // Then its state, protocol type and protocol.
    const [name] = [answer.readString(), answer.readString(), answer.readString(), answer.readString()];
    const members = answer.readArray(() => [
      // Member id, client id and host; then its subscription and assignment.
      ...[answer.readString(), answer.readString(), answer.readString()],
      ...[answer.readBytes(), answer.readBytes()],
    ]).length;
    const operations = operationsIn(answer.readInt32());
    if (error === ERRORS.none) return { name, members, operations };
    return { name, members: undefined, operations: error === ERRORS.groupForbidden ? [] : undefined };
  });
}

function operationsIn(bits: number): string[] | undefined {
  if (bits === NOT_REPORTED) return undefined;
  return Object.entries(OPERATION_BITS).flatMap(([operation, bit]) => (bits & (1 << bit) ? operation : []));
}
