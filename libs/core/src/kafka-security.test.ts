import { expect, test } from '@jest/globals';
import { readSettings } from './settings.js';

const key = 'k'.repeat(32);
const read = (variables: Record<string, string>) =>
  readSettings({
    DATABASE_URL: 'postgres://db',
    KAFKA_BROKERS: 'kafka:9092',
    HOOKLINE_ADMIN_KEY: key,
    HOOKLINE_ENCRYPTION_KEY: key,
    ...variables,
  }).kafkaSecurity;

const plain = { KAFKA_SASL_MECHANISM: 'plain', KAFKA_SASL_USERNAME: 'me', KAFKA_SASL_PASSWORD: 'hidden' };
const oauth = { KAFKA_SASL_MECHANISM: 'OAUTHBEARER' };

test('credentials imply verified TLS, unless the protocol says otherwise', () => {
  expect(read({})).toEqual({});
  expect(read(plain)).toEqual({
    tls: { verify: 'full' },
    sasl: { mechanism: 'PLAIN', username: 'me', password: 'hidden' },
  });
  expect(read({ ...plain, KAFKA_SECURITY_PROTOCOL: 'sasl_plaintext' }).tls).toBeUndefined();
});

test.each<[Record<string, string>, string]>([
  [{ KAFKA_SECURITY_PROTOCOL: 'hidden' }, 'KAFKA_SECURITY_PROTOCOL must be one of PLAINTEXT, SSL'],
  [{ KAFKA_SECURITY_PROTOCOL: 'SASL_SSL' }, 'KAFKA_SASL_MECHANISM is not set'],
  [{ ...plain, KAFKA_SASL_PASSWORD: '' }, 'KAFKA_SASL_PASSWORD is not set, and PLAIN needs it'],
  [{ ...plain, KAFKA_SECURITY_PROTOCOL: 'SSL' }, 'KAFKA_SASL_PASSWORD has no use'],
  [{ KAFKA_SECURITY_PROTOCOL: 'PLAINTEXT', KAFKA_SSL_CA: 'hidden' }, 'KAFKA_SSL_CA has no use'],
  [{ KAFKA_SSL_KEY: 'hidden' }, 'KAFKA_SSL_CERT is not set'],
  [{ KAFKA_SSL_VERIFY: 'ca' }, 'KAFKA_SSL_CA is not set'],
  [oauth, 'KAFKA_OAUTH_TOKEN_URL is not set'],
  [{ ...oauth, KAFKA_OAUTH_TOKEN_URL: 'https://me:hidden@idp.example' }, 'must hold no user or password'],
  [{ ...oauth, KAFKA_OAUTH_MODULE: 'a.mjs', KAFKA_OAUTH_CLIENT_SECRET: 'hidden' }, 'SECRET has no use'],
])('%j is refused, and no value is shown', (variables, message) => {
  expect(() => read(variables)).toThrow(message);
  expect(() => read(variables)).not.toThrow('hidden');
});
