import { createRequire } from 'node:module';
import { expect, it } from '@jest/globals';
import './index.js';
import { defaultReplicationFactor, type LowLevelClient } from './low-level.js';

const require = createRequire(import.meta.url);
const RequestQueue = require('kafkajs/src/network/requestQueue') as new (options: object) => {
  checkPendingRequests(): void;
  throttleCheckTimeoutId: unknown;
};

it('leaves no timer running on an idle connection', () => {
  const queue = new RequestQueue({});

  queue.checkPendingRequests();

  expect(queue.throttleCheckTimeoutId).toBeNull();
});

it.each([
  { newest: 7, brokers: 5, version: 4, factor: -1 },
  { newest: 4, brokers: 1, version: 4, factor: -1 },
  { newest: 3, brokers: 5, version: 3, factor: 3 },
  { newest: 2, brokers: 2, version: 2, factor: 2 },
])(
  'asks $brokers brokers with CreateTopics $newest for a factor of $factor, in version $version',
  async ({ newest, brokers, version, factor }) => {
    interface Exchange {
      request: { apiVersion: number; encode(): Promise<{ buffer: Buffer }> };
    }
    const { lookup, requests } = require('kafkajs/src/protocol/requests') as {
      lookup: (versions: object) => (apiKey: number, definition: unknown) => (options: object) => Exchange;
      requests: { CreateTopics: unknown };
    };
    const versions = { 19: { minVersion: 0, maxVersion: newest } };
    const client = {
      brokerPool: { findConnectedBroker: () => Promise.resolve({ versions }) },
      getNodeIds: () => Array.from({ length: brokers }, String),
    } as unknown as LowLevelClient;
    const topic = { topic: 'a', numPartitions: 1, replicationFactor: await defaultReplicationFactor(client) };

    const { request } = lookup(versions)(19, requests.CreateTopics)({ topics: [topic] });

    // The number of topics, the name and the number of partitions come first.
    const sentFactor = (await request.encode()).buffer.readInt16BE(4 + 3 + 4);
    expect([request.apiVersion, sentFactor]).toEqual([version, factor]);
  },
);
