// Faults in kafkajs that no option avoids. It is no longer maintained and its version is pinned, so they are
// mended here, as it loads, where the repair survives any way of installing Hookline.
import { createRequire } from 'node:module';
import { hideAbortedRecords, type FetchedPartition } from './aborted-records.js';
import { HEADER, LENGTH_END } from './batch-header.js';
import { FetchSession, type TopicFetch } from './fetch-session.js';
import { passOnFailure } from './partition-errors.js';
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
    // Only the parts of kafkajs's Encoder that its caller uses.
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

/** Without this, each idle connection sets a 1 ms timer again and again for as long as it is open. */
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
  responses: { partitions: (FetchedPartition & { errorCode: number })[] }[];
}

interface Broker {
  session?: FetchSession;
  fetch: (this: Broker, request: { topics: TopicFetch[]; maxWaitTime: number }) => Promise<FetchAnswer>;
  lookupRequest: (apiKey: number, definition: unknown) => (request: object) => { response: object };
  [privateMethod: symbol]: (request: unknown) => Promise<FetchAnswer>;
}

/** Hides aborted records correctly. A consumer's fetches are also incremental, and fail one partition at a time. */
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
    const encode = this.lookupRequest(apiKeys.Fetch, requests.Fetch);
    let answer;
    // A fetch with no wait is a one-off read, not a consumer's, so it needs no session.
    if (request.maxWaitTime === 0) answer = await sendRequest.call(this, encode(request));
    else {
      const { onAnswer, ...session } = (this.session ??= new FetchSession()).request(request.topics);
      const exchange = encode({ ...request, ...session });
      exchange.response = { ...exchange.response, parse: (decoded: unknown) => decoded };
      answer = await sendRequest.call(this, exchange);
      onAnswer(answer);
    }
    for (const partition of answer.responses.flatMap(({ partitions }) => partitions)) {
      hideAbortedRecords(partition);
      passOnFailure(partition);
    }
    return answer;
  };
}

/** Version 4 of CreateTopics has the bytes of version 3, and is the first to take -1 for the cluster's default. */
export function addCreateTopicsVersion4(): void {
  type Protocol = (options: object) => { request: { apiVersion: number } };
  const definition = require('kafkajs/src/protocol/requests/createTopics') as {
    versions: string[];
    protocol: (wanted: { version: number }) => Protocol;
  };
  const { protocol } = definition;
  definition.versions.push('4');
  definition.protocol =
    ({ version }) =>
    (options) => {
      const exchange = protocol({ version: Math.min(version, 3) })(options);
      exchange.request.apiVersion = version;
      return exchange;
    };
}
