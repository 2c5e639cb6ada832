import type { Kafka } from 'kafkajs';
import { SECOND, type Settings } from '#core';
import { kafkajs } from './kafkajs/index.js';
import { securityOptionsFor } from './security/options.js';
import { escapeAddress } from './security/sockets.js';

/** Its retries are always stated, since NODE_ENV=test changes the defaults. */
export const QUICK_RETRY = {
  retries: 5,
  initialRetryTime: 50,
  maxRetryTime: SECOND,
  factor: 0.2,
  multiplier: 2,
};

/** A fresh client. Those of one `Kafka` share state, which a broken one would spoil for its replacement. */
export function createKafka({ kafkaBrokers, kafkaSecurity, prefix }: Settings): Kafka {
  return new kafkajs.Kafka({
    clientId: prefix,
    brokers: kafkaBrokers.map(escapeAddress),
    ...securityOptionsFor(kafkaSecurity),
    connectionTimeout: 3 * SECOND,
    requestTimeout: 10 * SECOND,
    retry: QUICK_RETRY,
    // Every failure reaches our own code as an error, and is logged there once.
    logLevel: kafkajs.logLevel.NOTHING,
  });
}
