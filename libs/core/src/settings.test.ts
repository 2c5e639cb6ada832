import { readFileSync } from 'node:fs';
import { describe, expect, it } from '@jest/globals';
import { readSettings } from './settings.js';
import { VERSION } from './version.js';

const required = {
  DATABASE_URL: 'postgres://localhost/hookline',
  KAFKA_BROKERS: 'localhost:9092',
  HOOKLINE_ADMIN_KEY: 'a'.repeat(32),
  HOOKLINE_ENCRYPTION_KEY: 'b'.repeat(32),
};

describe('readSettings', () => {
  it('has safe defaults, also for variables that are empty', () => {
    expect(readSettings({ ...required, HOOKLINE_DEFAULT_TENANT: '', PORT: ' ' })).toMatchObject({
      host: '127.0.0.1',
      port: 3000,
      defaultTenant: undefined,
      sources: [{ topic: 'events', fromBeginning: false }],
      retrySchedule: ['30s', '2m', '10m', '1h', '6h', '24h'],
      retryJitter: { from: 10, to: 30 },
      timeoutMs: 30_000,
      allowNetworks: [],
      allowHttp: false,
      topicBudget: 256,
    });
  });

  it("reads the console's settings as people write them", () => {
    expect(
      readSettings({
        ...required,
        HOOKLINE_PUBLIC_URL: 'https://Example.com/hooks/',
        HOOKLINE_PORTAL_COLOR: '0Af',
        HOOKLINE_PORTAL_ORIGINS: 'https://App.example.com/, https://*.example.org,http://localhost:5173',
      }),
    ).toMatchObject({
      publicUrl: 'https://example.com/hooks',
      portal: {
        name: 'Hookline',
        color: '#00aaff',
        origins: ['https://app.example.com', 'https://*.example.org', 'http://localhost:5173'],
      },
    });
  });

  it.each([
    ...[
      '*',
      'https://*',
      'example.com',
      'https://a.test/app',
      'https://a.test;sandbox',
      "'self'",
      'https://a.test:99999',
    ].map((value) => ['HOOKLINE_PORTAL_ORIGINS', value]),
    ['HOOKLINE_PORTAL_COLOR', '#12345'],
    ['HOOKLINE_PUBLIC_URL', 'example.com'],
    ['HOOKLINE_PUBLIC_URL', 'https://example.com/?a=1'],
  ])('refuses %s=%s', (variable, value) => {
    expect(() => readSettings({ ...required, [variable]: value })).toThrow(`${variable} must be`);
  });

  it('reads lists and addresses as people write them', () => {
    expect(
      readSettings({
        ...required,
        HOOKLINE_SOURCE_TOPICS: 'orders, payments:beginning,',
        HOOKLINE_ALLOW_NETWORKS: '10.0.0.0/8 ::1, 192.0.2.1',
        HOOKLINE_ALLOW_HTTP: 'TRUE',
      }),
    ).toMatchObject({
      sources: [
        { topic: 'orders', fromBeginning: false },
        { topic: 'payments', fromBeginning: true },
      ],
      allowNetworks: ['10.0.0.0/8', '::1/128', '192.0.2.1/32'],
      allowHttp: true,
    });
  });

  it.each([
    ['HOOKLINE_TIMEOUT', '30', 'must be a whole number with a unit'],
    ['HOOKLINE_RETRY_SCHEDULE', '1m,15d', 'must be at most 14d'],
    ['HOOKLINE_ALLOW_NETWORKS', '10.0.0.0/33', 'must be networks'],
    ['HOOKLINE_SOURCE_TOPICS', 'hookline.dead-letter', "must not name one of Hookline's own topics"],
  ])('refuses %s=%s', (variable, value, message) => {
    expect(() => readSettings({ ...required, [variable]: value })).toThrow(`${variable} ${message}`);
  });
});

it("has the package's version", () => {
  const manifest = readFileSync(new URL('../../../package.json', import.meta.url), 'utf8');
  expect(JSON.parse(manifest)).toHaveProperty('version', VERSION);
});
