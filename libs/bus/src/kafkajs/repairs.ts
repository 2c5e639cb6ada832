// Faults in kafkajs that no option avoids. It is no longer maintained and its version is pinned, so they are
// mended here, as it loads, where the repair survives any way of installing Hookline.
import { createRequire } from 'node:module';
import { hideAbortedRecords, type FetchedPartition } from './aborted-records.js';
import { HEADER, LENGTH_END } from './batch-header.js';
import { FetchSession, type TopicFetch } from './fetch-session.js';
import { packBatch } from './read-batch.js';

const require = createRequire(import.meta.url);

/** Swaps one of kafkajs's modules. It must run before any module that requires that one is loaded. */
function replaceModule(name: string, replacement: unknown): void {
  const path = require.resolve(name);
  require(path);
  Object.assign(require.cache[path] ?? {}, { exports: replacement });
}

/**
 * Makes a whole record batch one message to kafkajs, both ways. Its own code works in BigInts, allocates for each
 * field and groups in quadratic time, and a delivery would pass through it three times.
 */
export function replaceBatchCodec(): void {
  const { KafkaJSPartialMessageError } = require('kafkajs/src/errors') as {
    KafkaJSPartialMessageError: new (message: string) => Error;
  };
  replaceModule('kafkajs/src/protocol/recordBatch/record/v0', ({ value }: { value: Buffer }) => value);
  replaceModule('kafkajs/src/protocol/recordBatch/v0', {
    MAGIC_BYTE: 2,
    // As much of kafkajs's Encoder as its caller looks at.
    RecordBatch: ({ records: [buffer] }: { records: [Buffer] }) => ({
      buf: buffer,
      buffer,
      size: () => buffer.length,
    }),
  });
  replaceModule(
    'kafkajs/src/protocol/recordBatch/v0/decoder',
    (fetched: { buffer: Buffer; offset: number }) => {
      const { buffer, offset: start } = fetched;
      fetched.offset += LENGTH_END + buffer.readInt32BE(start + HEADER.length);
      if (fetched.offset > buffer.length) {
        throw new KafkaJSPartialMessageError('The fetch ends within a batch');
      }
      return { records: [packBatch(buffer.subarray(start, fetched.offset))] };
    },
  );
}

interface RequestQueue {
  pending: unknown[];
  scheduleCheckPendingRequests: (this: RequestQueue) => void;
}

/** With nothing queued, each connection would set a 1 ms timer that sets itself again for ever. */
export function stopIdleTimers(): void {
  const { prototype } = require('kafkajs/src/network/requestQueue') as { prototype: RequestQueue };
  const { scheduleCheckPendingRequests } = prototype;
  prototype.scheduleCheckPendingRequests = function () {
    if (this.pending.length > 0) scheduleCheckPendingRequests.call(this);
  };
}

interface FetchAnswer {
  errorCode: number;
  sessionId: number;
  responses: { partitions: FetchedPartition[] }[];
}

interface Broker {
  session?: FetchSession;
  fetch: (this: Broker, request: { topics: TopicFetch[] }) => Promise<FetchAnswer>;
  lookupRequest: (apiKey: number, definition: unknown) => (request: object) => unknown;
  [privateMethod: symbol]: (request: unknown) => Promise<FetchAnswer>;
}

/** kafkajs would wait for a deleted topic, and read on from its old offset if it came back. A new consumer starts afresh. */
function crashIfTopicIsGone(error: Error & { type?: string }): never {
  if (error.type !== 'UNKNOWN_TOPIC_OR_PARTITION') throw error;
  throw Object.assign(new Error(error.message), { retriable: false });
}

/** Fetches incrementally, hides aborted records correctly, and notices a deleted topic. */
export function replaceFetch(): void {
  const { prototype } = require('kafkajs/src/broker') as { prototype: Broker };
  const { requests } = require('kafkajs/src/protocol/requests') as { requests: { Fetch: unknown } };
  const apiKeys = require('kafkajs/src/protocol/requests/apiKeys') as { Fetch: number };
  const send = Object.getOwnPropertySymbols(prototype).find(({ description }) =>
    description?.endsWith('sendRequest'),
  );
  const sendRequest = send && prototype[send];
  if (!sendRequest) throw new Error('Hookline needs kafkajs 2.2.4');

  prototype.fetch = async function (request) {
    const { onAnswer, ...session } = (this.session ??= new FetchSession()).request(request.topics);
    const encode = this.lookupRequest(apiKeys.Fetch, requests.Fetch);
    const answer = await sendRequest.call(this, encode({ ...request, ...session })).catch(crashIfTopicIsGone);
    onAnswer(answer);
    for (const { partitions } of answer.responses) partitions.forEach(hideAbortedRecords);
    return answer;
  };
}
