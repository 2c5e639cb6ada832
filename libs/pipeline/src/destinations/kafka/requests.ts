// The five requests that a producer needs, each in one version that Kafka has had since 2.2.
import { int16, int32, string, type Reader } from './wire.js';

const KIB = 1024;
const MOST = { brokers: 1000, partitions: 10_000 };
const NULL = -1;
const ALL_REPLICAS = -1;
const NO_AUTO_CREATION = Buffer.from([0]);

export const APIS = {
  Produce: { key: 0, version: 7 },
  Metadata: { key: 3, version: 4 },
  SaslHandshake: { key: 17, version: 1 },
  ApiVersions: { key: 18, version: 0 },
  SaslAuthenticate: { key: 36, version: 1 },
};
export type ApiName = keyof typeof APIS;

export interface KafkaRequest<Response> {
  api: ApiName;
  body: Buffer[];
  mostResponseBytes: number;
  read(response: Reader): Response;
}

/** Gives those of `APIS` that the broker has. */
export function apiVersions(): KafkaRequest<ApiName[]> {
  return {
    api: 'ApiVersions',
    body: [],
    mostResponseBytes: 8 * KIB,
    read(response) {
      response.int16(); // An error leaves the list empty.
      const offered = response.array('APIs', 1000, () => ({
        key: response.int16(),
        oldest: response.int16(),
        newest: response.int16(),
      }));
      return (Object.keys(APIS) as ApiName[]).filter((name) => {
        const { key, version } = APIS[name];
        return offered.some((api) => api.key === key && api.oldest <= version && version <= api.newest);
      });
    },
  };
}

export function saslHandshake(mechanism: string): KafkaRequest<{ error: number; mechanisms: string[] }> {
  return {
    api: 'SaslHandshake',
    body: [string(mechanism)],
    mostResponseBytes: 8 * KIB,
    read: (response) => ({
      error: response.int16(),
      mechanisms: response.array('SASL mechanisms', 32, () => response.string()),
    }),
  };
}

interface SaslReply {
  error: number;
  errorMessage: string;
  text: string;
  /** How long the broker lets the session last, or 0 for ever. */
  sessionMs: number;
}

export function saslAuthenticate(text: string): KafkaRequest<SaslReply> {
  return {
    api: 'SaslAuthenticate',
    body: [int32(Buffer.byteLength(text)), Buffer.from(text)],
    mostResponseBytes: 8 * KIB,
    read: (response) => ({
      error: response.int16(),
      errorMessage: response.string(),
      text: response.longString(),
      sessionMs: response.int64(),
    }),
  };
}

export interface Metadata {
  throttleMs: number;
  brokers: { id: number; host: string; port: number }[];
  clusterId: string;
  /** A leader of -1 is none. */
  topic?: { error: number; partitions: { index: number; leader: number }[] };
}

/** Without a topic, it asks only about the cluster. */
export function metadata(topic?: string): KafkaRequest<Metadata> {
  const topics = topic === undefined ? [] : [string(topic)];
  return {
    api: 'Metadata',
    body: [int32(topics.length), ...topics, NO_AUTO_CREATION],
    mostResponseBytes: (topic === undefined ? 128 : 1024) * KIB,
    read(response) {
      const throttleMs = response.int32();
      const brokers = response.array('brokers', MOST.brokers, () => {
        const broker = { id: response.int32(), host: response.string(), port: response.int32() };
        response.string(); // Rack
        return broker;
      });
      const clusterId = response.string();
      response.int32(); // Controller
      const [described] = response.array('topics', 1, () => readTopic(response));
      return { throttleMs, brokers, clusterId, topic: described };
    },
  };
}

function readTopic(response: Reader): Metadata['topic'] {
  const error = response.int16();
  response.string(); // Name
  response.skip(1); // Whether it is internal
  const partitions = response.array('partitions', MOST.partitions, () => {
    response.int16(); // Its error need not keep it from having a leader.
    const partition = { index: response.int32(), leader: response.int32() };
    response.skip(4 * response.int32()); // Replicas
    response.skip(4 * response.int32()); // Replicas in sync
    return partition;
  });
  return { error, partitions };
}

interface Produced {
  /** By partition. Only 0 confirms it. */
  errors: Map<number, number>;
  throttleMs: number;
}

export function produce(
  topic: string,
  batches: [partition: number, batch: Buffer][],
  timeoutMs: number,
): KafkaRequest<Produced> {
  return {
    api: 'Produce',
    body: [
      int16(NULL), // Transactional id
      int16(ALL_REPLICAS),
      int32(timeoutMs),
      int32(1),
      string(topic),
      int32(batches.length),
      ...batches.flatMap(([partition, batch]) => [int32(partition), int32(batch.length), batch]),
    ],
    mostResponseBytes: KIB + 32 * batches.length,
    read(response) {
      const [errors] = response.array('topics', 1, () => {
        response.string(); // Name
        return response.array('partitions', batches.length, (): [number, number] => {
          const outcome: [number, number] = [response.int32(), response.int16()];
          response.skip(3 * 8); // Its offset, its time and the start of the log
          return outcome;
        });
      });
      return { errors: new Map(errors), throttleMs: response.int32() };
    },
  };
}
