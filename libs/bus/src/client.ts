import type { Kafka, KafkaConfig, SASLOptions } from 'kafkajs';
import { SECOND, type KafkaSasl, type KafkaSecurity, type Settings } from '#core';
import { kafkajs } from './kafkajs/index.js';
import { oauthBearer } from './security/oauth-bearer.js';
import { escapeAddress, openSocket } from './security/sockets.js';
import { tlsOptionsFor } from './security/tls-options.js';
import { loadTokenModule } from './security/tokens.js';

/** Passed to every client, since kafkajs changes its default retries when NODE_ENV is `test`. */
export const QUICK_RETRY = {
  retries: 5,
  initialRetryTime: 50,
  maxRetryTime: SECOND,
  factor: 0.2,
  multiplier: 2,
};

/**
 * Each client needs its own `Kafka`. Clients of one instance share state, so a broken one would break its replacement.
 */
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

function securityOptionsFor({ tls, sasl }: KafkaSecurity): Partial<KafkaConfig> {
  return { ssl: tls && tlsOptionsFor(tls), sasl: sasl && saslOptionsFor(sasl), socketFactory: openSocket };
}

/** Throws `InvalidSettings` if a certificate, key or module that the settings name cannot be used. */
export async function checkKafkaSecurity({ tls, sasl }: KafkaSecurity): Promise<void> {
  if (tls) tlsOptionsFor(tls);
  if (sasl?.mechanism === 'OAUTHBEARER' && 'module' in sasl.tokens) await loadTokenModule(sasl.tokens.module);
}

function saslOptionsFor(sasl: KafkaSasl): KafkaConfig['sasl'] {
  if (sasl.mechanism === 'OAUTHBEARER') return oauthBearer(sasl.tokens, sasl.extensions);
  return { ...sasl, mechanism: sasl.mechanism.toLowerCase() } as SASLOptions;
}
