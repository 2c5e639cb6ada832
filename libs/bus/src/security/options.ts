import type { KafkaConfig, SASLOptions } from 'kafkajs';
import type { KafkaSasl, KafkaSecurity } from '#core';
import { oauthBearer } from './oauth-bearer.js';
import { openSocket } from './sockets.js';
import { tlsOptionsFor } from './tls-options.js';
import { loadTokenModule } from './token-module.js';

export function securityOptionsFor({ tls, sasl }: KafkaSecurity): Partial<KafkaConfig> {
  return { ssl: tls && tlsOptionsFor(tls), sasl: sasl && saslOptionsFor(sasl), socketFactory: openSocket };
}

/** Throws `InvalidSettings` if a certificate, key or module that the settings name is of no use. */
export async function checkKafkaSecurity({ tls, sasl }: KafkaSecurity): Promise<void> {
  if (tls) tlsOptionsFor(tls);
  if (sasl?.mechanism === 'OAUTHBEARER' && 'module' in sasl.tokens) await loadTokenModule(sasl.tokens.module);
}

function saslOptionsFor(sasl: KafkaSasl): KafkaConfig['sasl'] {
  if (sasl.mechanism === 'OAUTHBEARER') return oauthBearer(sasl.tokens, sasl.extensions);
  return { ...sasl, mechanism: sasl.mechanism.toLowerCase() } as SASLOptions;
}
