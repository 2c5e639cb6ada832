import { SendFailure } from '#sender';
import type { ServiceCode } from '../services/service-client.js';

type Meaning = [name: string, code: ServiceCode, words: string];

/** By their numbers in Kafka's protocol. The words follow "Kafka says that". */
const ERRORS: Partial<Record<number, Meaning>> = {
  // It can be damage on the way, so it is not final.
  2: ['CORRUPT_MESSAGE', 'service.unavailable', 'the record is corrupt, or lacks a key that the topic needs'],
  3: ['UNKNOWN_TOPIC_OR_PARTITION', 'service.not_found', 'the topic does not exist'],
  5: ['LEADER_NOT_AVAILABLE', 'service.unavailable', 'the partition has no leader'],
  6: ['NOT_LEADER_OR_FOLLOWER', 'service.unavailable', "the partition's leader has changed"],
  7: ['REQUEST_TIMED_OUT', 'service.unavailable', 'the replicas did not confirm the record in time'],
  10: ['MESSAGE_TOO_LARGE', 'service.too_large', "the record is too large for the topic's max.message.bytes"],
  17: ['INVALID_TOPIC_EXCEPTION', 'service.misconfigured', 'no client may write to this topic'],
  18: ['RECORD_LIST_TOO_LARGE', 'service.too_large', "the record is too large for the topic's segment.bytes"],
  19: ['NOT_ENOUGH_REPLICAS', 'service.unavailable', 'too few replicas are in sync'],
  20: ['NOT_ENOUGH_REPLICAS_AFTER_APPEND', 'service.unavailable', 'too few replicas took the record'],
  29: ['TOPIC_AUTHORIZATION_FAILED', 'service.denied', 'the user may not write to the topic'],
  31: ['CLUSTER_AUTHORIZATION_FAILED', 'service.denied', 'the user may not use the cluster'],
  32: ['INVALID_TIMESTAMP', 'service.misconfigured', "the record's time is too far from the broker's clock"],
  43: ['UNSUPPORTED_FOR_MESSAGE_FORMAT', 'service.misconfigured', "the topic's message format is too old"],
  44: ['POLICY_VIOLATION', 'service.misconfigured', 'the request is against a policy of the cluster'],
  56: ['KAFKA_STORAGE_ERROR', 'service.unavailable', "the broker's disk has failed"],
  87: ['INVALID_RECORD', 'service.refused', 'the record is not valid, as when a compacted topic gets no key'],
  89: ['THROTTLING_QUOTA_EXCEEDED', 'service.throttled', 'a quota is exceeded'],
};

export const UNKNOWN_TOPIC = 3;
export const NO_LEADER = 5;

export function kafkaFailure(error: number): SendFailure {
  const [name, code, words] = ERRORS[error] ?? [
    `error ${error}`,
    'service.unavailable',
    'the request failed',
  ];
  return new SendFailure(code, `Kafka says that ${words} (${name}).`);
}
