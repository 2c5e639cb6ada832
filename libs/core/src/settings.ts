import { z } from 'zod';
import { accessFrom, accessVariables, type AccessSettings } from './access-settings.js';
import { DESTINATION_NAMES, type DestinationName } from './destinations/index.js';
import { DAY, MINUTE, durationText, millisecondsOf } from './duration.js';
import { name } from './event/fields.js';
import { kafkaSecurityFrom, kafkaSecurityVariables, type KafkaSecurity } from './kafka-security.js';
import { plainMessage } from './plain-message.js';
import { baseUrl, framingOrigin, hexColor, type PortalSettings } from './portal-settings.js';
import { envelopeSource, type Source } from './sources/source.js';
import { Topics } from './topics.js';
import { VERSION } from './version.js';

/** The environment, read once. A class, so that Nest can inject it. docs/settings.md describes each field. */
export abstract class Settings {
  abstract readonly databaseUrl: string;
  abstract readonly kafkaBrokers: string[];
  abstract readonly kafkaSecurity: KafkaSecurity;
  abstract readonly adminKey: string;
  abstract readonly access: AccessSettings;
  abstract readonly encryptionKey: string;
  abstract readonly oldEncryptionKey: string | undefined;
  abstract readonly host: string;
  abstract readonly port: number;
  abstract readonly drainDelayMs: number;
  abstract readonly autoMigrates: boolean;
  abstract readonly publicUrl: string | undefined;
  abstract readonly portal: PortalSettings;
  abstract readonly logLevel: string;
  abstract readonly prefix: string;
  abstract readonly sources: Source[];
  abstract readonly schemaRegistryUrl: string | undefined;
  abstract readonly defaultTenant: string | undefined;
  abstract readonly apiVersion: string | undefined;
  abstract readonly userAgent: string;
  abstract readonly retrySchedule: string[];
  abstract readonly retryJitter: { from: number; to: number };
  /** What a webhook's own retry schedule must keep within. */
  abstract readonly retryLimits: { steps: number; shortestStep: string; total: string };
  abstract readonly timeoutMs: number;
  abstract readonly allowNetworks: string[];
  abstract readonly allowHttp: boolean;
  abstract readonly dnsServers: string[];
  abstract readonly proxyUrl: string | undefined;
  abstract readonly caFile: string | undefined;
  abstract readonly clientCertificate: { certFile: string; keyFile: string } | undefined;
  abstract readonly egressAddresses: string[];
  abstract readonly verifiesUrls: boolean;
  abstract readonly destinations: DestinationName[];
  abstract readonly awsPrincipal: string | undefined;
  abstract readonly awsEndpoint: string | undefined;
  abstract readonly endpointLimit: number;
  abstract readonly tenantRateLimit: number;
  abstract readonly email: { smtpUrl: string; from: string } | undefined;
  abstract readonly noticeWindowMs: number;
  abstract readonly isTracing: boolean;
  abstract readonly auditRetentionMs: number;
  abstract readonly topicBudget: number;
  abstract readonly deadLetterPayloads: boolean;
  abstract readonly sweepIntervalMs: number;
  abstract readonly breakerAfterMs: number;
  abstract readonly probeIntervalMs: number;
  abstract readonly disableAfterMs: number;
  abstract readonly retentionMs: number;
  abstract readonly deadRetentionMs: number | undefined;
}

export type TopicSettings = Pick<Settings, 'prefix' | 'sources' | 'retrySchedule' | 'topicBudget'>;

type Variables = Record<string, string | undefined>;

export const MAX_TIMEOUT_MS = 5 * MINUTE;

export const MAX_ENDPOINT_LIMIT = 100_000;

export class InvalidSettings extends Error {}

const required = z.string({ error: 'is not set' });
const secretKey = required.min(32, 'must be 32 characters or more; `openssl rand -hex 32` makes one');
const httpUrl = z.url({ protocol: /^https?$/, error: 'must be an http:// or https:// URL' });
const flag = z.stringbool({ error: 'must be true or false' });

function listOf<Item>(item: z.ZodType<Item, string>): z.ZodType<Item[], string> {
  return required.transform((text) => text.split(/[\s,]+/).filter(Boolean)).pipe(z.array(item));
}

function wholeNumber(max: number): z.ZodType<number, string> {
  const message = `must be a whole number from 0 to ${max}`;
  return z.string().regex(/^\d+$/, message).transform(Number).pipe(z.number().max(max, message));
}

function duration(maxMs: number, maxText: string): z.ZodType<string, string> {
  return durationText.pipe(
    z.string().refine((text) => millisecondsOf(text) <= maxMs, `must be at most ${maxText}`),
  );
}

const longDuration = duration(18_000 * DAY, '18000d');

const isNotEmpty = (list: unknown[]): boolean => list.length > 0;

const sourceTopic = z
  .string()
  .regex(/^[\w.-]{1,249}(:beginning)?$/, 'must be topic names, each with an optional :beginning')
  .transform((text) => envelopeSource(text.replace(/:beginning$/, ''), text.includes(':')));

const address = z.union([z.ipv4(), z.ipv6()]);
const isAddress = (text: string): boolean => address.safeParse(text).success;

const network = z
  .string()
  .transform((text) => (isAddress(text) ? `${text}/${text.includes(':') ? 128 : 32}` : text))
  .pipe(z.union([z.cidrv4(), z.cidrv6()], 'must be networks such as 10.0.0.0/8 or ::1/128'));

const dnsServer = z
  .string()
  .refine(
    (text) => isAddress(text) || isAddress(text.replace(/^\[?(.*?)]?:\d{1,5}$/, '$1')),
    'must be IP addresses, each with an optional port',
  );

const destinationName = z.enum(
  [...DESTINATION_NAMES, 'none'],
  `must be none, or a list of ${DESTINATION_NAMES.join(', ')}`,
);

const jitter = z
  .string()
  .regex(/^\d{1,3}(-\d{1,3})?%?$/, 'must be a range of percent such as 10-30, or 0')
  .transform((text) => {
    const bounds = text.split('-').map((percent) => parseInt(percent, 10));
    return { from: Math.min(...bounds), to: Math.max(...bounds) };
  });

const environment = z.object({
  DATABASE_URL: required.regex(/^postgres(ql)?:\/\//, 'must start with postgres://'),
  KAFKA_BROKERS: listOf(
    z
      .string()
      .regex(
        /^([^/:[\]]+|\[[\da-f:.]+(%\w+)?\]):\d{1,5}$/i,
        'must be a list of host:port, with an IPv6 address in brackets',
      ),
  ).refine(isNotEmpty, 'must name a broker'),
  HOOKLINE_ADMIN_KEY: secretKey,
  HOOKLINE_ENCRYPTION_KEY: secretKey,
  HOOKLINE_OLD_ENCRYPTION_KEY: secretKey.optional(),
  HOST: z.string().default('127.0.0.1'),
  PORT: wholeNumber(65535).default(3000),
  HOOKLINE_DRAIN_DELAY: z
    .string()
    .transform((text) => (/^0+(ms|s|m)?$/.test(text) ? undefined : text))
    .pipe(duration(5 * MINUTE, '5m').optional())
    .prefault('5s'),
  HOOKLINE_AUTO_MIGRATE: flag.default(true),
  LOG_LEVEL: z
    .string()
    .toLowerCase()
    .pipe(z.enum(['debug', 'info', 'warn', 'error']))
    .default('info'),
  HOOKLINE_PREFIX: z
    .string()
    .regex(/^[\w.-]{1,200}$/, 'may hold only letters, digits, dots, dashes and underscores')
    .default('hookline'),
  HOOKLINE_SOURCE_TOPICS: listOf(sourceTopic).optional(),
  HOOKLINE_SCHEMA_REGISTRY_URL: httpUrl.optional(),
  HOOKLINE_DEFAULT_TENANT: name.optional(),
  HOOKLINE_API_VERSION: name.optional(),
  HOOKLINE_USER_AGENT: name.default(`Hookline/${VERSION}`),
  HOOKLINE_RETRY_SCHEDULE: listOf(duration(14 * DAY, '14d'))
    .refine(isNotEmpty, 'must name a step')
    .prefault('30s,2m,10m,1h,6h,24h'),
  HOOKLINE_RETRY_JITTER: jitter.prefault('10-30'),
  HOOKLINE_RETRY_MAX_STEPS: wholeNumber(100).default(20),
  HOOKLINE_RETRY_MIN_STEP: duration(DAY, '1d').default('1s'),
  HOOKLINE_RETRY_MAX_TOTAL: duration(90 * DAY, '90d').default('7d'),
  HOOKLINE_TIMEOUT: duration(MAX_TIMEOUT_MS, '5m').default('30s'),
  HOOKLINE_ALLOW_NETWORKS: listOf(network).default([]),
  HOOKLINE_ALLOW_HTTP: flag.default(false),
  HOOKLINE_DNS_SERVERS: listOf(dnsServer).default([]),
  HOOKLINE_PROXY_URL: httpUrl.optional(),
  HOOKLINE_CA_FILE: z.string().optional(),
  HOOKLINE_CLIENT_CERT_FILE: z.string().optional(),
  HOOKLINE_CLIENT_KEY_FILE: z.string().optional(),
  HOOKLINE_EGRESS_ADDRESSES: listOf(network).default([]),
  HOOKLINE_VERIFY_URLS: flag.default(false),
  HOOKLINE_DESTINATIONS: listOf(destinationName).default(DESTINATION_NAMES),
  HOOKLINE_AWS_PRINCIPAL: z
    .string()
    .regex(/^arn:aws[a-z-]*:iam::\d{12}:\S+$/, "must be the ARN of Hookline's own IAM role or user")
    .optional(),
  HOOKLINE_AWS_ENDPOINT: httpUrl.optional(),
  HOOKLINE_ENDPOINT_LIMIT: wholeNumber(MAX_ENDPOINT_LIMIT).default(1000),
  HOOKLINE_TENANT_RATE_LIMIT: wholeNumber(1_000_000).default(100),
  HOOKLINE_PUBLIC_URL: baseUrl.optional(),
  HOOKLINE_PORTAL_NAME: z.string().max(100, 'must be at most 100 characters').default('Hookline'),
  HOOKLINE_PORTAL_LOGO: z.string().optional(),
  HOOKLINE_PORTAL_COLOR: hexColor.optional(),
  HOOKLINE_PORTAL_ORIGINS: listOf(framingOrigin).default([]),
  HOOKLINE_SMTP_URL: z.url({ protocol: /^smtps?$/, error: 'must be an smtp:// or smtps:// URL' }).optional(),
  HOOKLINE_EMAIL_FROM: z.string().includes('@', 'must be an email address').optional(),
  HOOKLINE_NOTICE_WINDOW: duration(DAY, '1d').default('1m'),
  HOOKLINE_AUDIT_RETENTION: longDuration.default('365d'),
  OTEL_EXPORTER_OTLP_ENDPOINT: z.string().optional(),
  OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: z.string().optional(),
  HOOKLINE_TOPIC_BUDGET: wholeNumber(16384).default(256),
  HOOKLINE_DEAD_LETTER_PAYLOADS: flag.default(true),
  HOOKLINE_SWEEP_INTERVAL: duration(DAY, '1d').default('10s'),
  HOOKLINE_BREAKER_AFTER: duration(DAY, '1d').default('10s'),
  HOOKLINE_PROBE_INTERVAL: duration(DAY, '1d').default('60s'),
  HOOKLINE_DISABLE_AFTER: longDuration.default('5d'),
  HOOKLINE_RETENTION: longDuration.default('30d'),
  HOOKLINE_DEAD_RETENTION: longDuration.optional(),
});

/** Throws `InvalidSettings`, which names every bad variable and none of their values. */
export function readSettings(variables: Variables, fileSources?: Source[]): Settings {
  const env = parse(environment, variables);
  const { HOOKLINE_SMTP_URL: smtpUrl, HOOKLINE_EMAIL_FROM: from } = env;
  if (smtpUrl && !from) refuseSettings(['HOOKLINE_EMAIL_FROM is not set, and HOOKLINE_SMTP_URL needs it']);
  const { HOOKLINE_CLIENT_CERT_FILE: certFile, HOOKLINE_CLIENT_KEY_FILE: keyFile } = env;
  if (!certFile !== !keyFile) {
    refuseSettings(['HOOKLINE_CLIENT_CERT_FILE and HOOKLINE_CLIENT_KEY_FILE must be set together']);
  }
  const kafka = kafkaSecurityFrom(parse(kafkaSecurityVariables, variables));
  const { access, problems } = accessFrom(parse(accessVariables, variables));
  if (kafka.problems.length + problems.length > 0) refuseSettings([...kafka.problems, ...problems]);
  return {
    databaseUrl: env.DATABASE_URL,
    kafkaBrokers: env.KAFKA_BROKERS,
    kafkaSecurity: kafka.security,
    adminKey: env.HOOKLINE_ADMIN_KEY,
    access,
    encryptionKey: env.HOOKLINE_ENCRYPTION_KEY,
    oldEncryptionKey: env.HOOKLINE_OLD_ENCRYPTION_KEY,
    host: env.HOST,
    port: env.PORT,
    drainDelayMs: env.HOOKLINE_DRAIN_DELAY ? millisecondsOf(env.HOOKLINE_DRAIN_DELAY) : 0,
    autoMigrates: env.HOOKLINE_AUTO_MIGRATE,
    publicUrl: env.HOOKLINE_PUBLIC_URL,
    portal: {
      name: env.HOOKLINE_PORTAL_NAME,
      logoFile: env.HOOKLINE_PORTAL_LOGO,
      color: env.HOOKLINE_PORTAL_COLOR,
      origins: env.HOOKLINE_PORTAL_ORIGINS,
    },
    logLevel: env.LOG_LEVEL,
    ...readTopicSettings(variables, fileSources),
    schemaRegistryUrl: env.HOOKLINE_SCHEMA_REGISTRY_URL,
    defaultTenant: env.HOOKLINE_DEFAULT_TENANT,
    apiVersion: env.HOOKLINE_API_VERSION,
    userAgent: env.HOOKLINE_USER_AGENT,
    retryJitter: env.HOOKLINE_RETRY_JITTER,
    retryLimits: {
      steps: env.HOOKLINE_RETRY_MAX_STEPS,
      shortestStep: env.HOOKLINE_RETRY_MIN_STEP,
      total: env.HOOKLINE_RETRY_MAX_TOTAL,
    },
    timeoutMs: millisecondsOf(env.HOOKLINE_TIMEOUT),
    allowNetworks: env.HOOKLINE_ALLOW_NETWORKS,
    allowHttp: env.HOOKLINE_ALLOW_HTTP,
    dnsServers: env.HOOKLINE_DNS_SERVERS,
    proxyUrl: env.HOOKLINE_PROXY_URL,
    caFile: env.HOOKLINE_CA_FILE,
    clientCertificate: certFile && keyFile ? { certFile, keyFile } : undefined,
    egressAddresses: env.HOOKLINE_EGRESS_ADDRESSES,
    verifiesUrls: env.HOOKLINE_VERIFY_URLS,
    destinations: DESTINATION_NAMES.filter((name) => env.HOOKLINE_DESTINATIONS.includes(name)),
    awsPrincipal: env.HOOKLINE_AWS_PRINCIPAL,
    awsEndpoint: env.HOOKLINE_AWS_ENDPOINT,
    endpointLimit: env.HOOKLINE_ENDPOINT_LIMIT,
    tenantRateLimit: env.HOOKLINE_TENANT_RATE_LIMIT,
    email: smtpUrl && from ? { smtpUrl, from } : undefined,
    noticeWindowMs: millisecondsOf(env.HOOKLINE_NOTICE_WINDOW),
    isTracing: (env.OTEL_EXPORTER_OTLP_ENDPOINT ?? env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT) !== undefined,
    auditRetentionMs: millisecondsOf(env.HOOKLINE_AUDIT_RETENTION),
    deadLetterPayloads: env.HOOKLINE_DEAD_LETTER_PAYLOADS,
    sweepIntervalMs: millisecondsOf(env.HOOKLINE_SWEEP_INTERVAL),
    breakerAfterMs: millisecondsOf(env.HOOKLINE_BREAKER_AFTER),
    probeIntervalMs: millisecondsOf(env.HOOKLINE_PROBE_INTERVAL),
    disableAfterMs: millisecondsOf(env.HOOKLINE_DISABLE_AFTER),
    retentionMs: millisecondsOf(env.HOOKLINE_RETENTION),
    deadRetentionMs: env.HOOKLINE_DEAD_RETENTION ? millisecondsOf(env.HOOKLINE_DEAD_RETENTION) : undefined,
  };
}

/** The settings that decide which topics Hookline needs. They can be read without any server or key. */
export function readTopicSettings(variables: Variables, fileSources?: Source[]): TopicSettings {
  const env = parse(
    environment.pick({
      HOOKLINE_PREFIX: true,
      HOOKLINE_SOURCE_TOPICS: true,
      HOOKLINE_RETRY_SCHEDULE: true,
      HOOKLINE_TOPIC_BUDGET: true,
    }),
    variables,
  );
  const topics = new Topics(env.HOOKLINE_PREFIX);
  const named = env.HOOKLINE_SOURCE_TOPICS ?? (fileSources ? [] : [envelopeSource('events')]);
  for (const [variable, sources] of Object.entries({
    HOOKLINE_SOURCE_TOPICS: named,
    HOOKLINE_CONFIG: fileSources,
  })) {
    if (sources?.some(({ topic }) => topics.layoutOf(topic))) {
      refuseSettings([`${variable} must not name one of Hookline's own topics`]);
    }
  }
  return {
    prefix: env.HOOKLINE_PREFIX,
    // Of two sources for one topic, the first counts.
    sources: [...(fileSources ?? []), ...named],
    retrySchedule: env.HOOKLINE_RETRY_SCHEDULE,
    topicBudget: env.HOOKLINE_TOPIC_BUDGET,
  };
}

function parse<Parsed>(schema: z.ZodType<Parsed>, variables: Variables): Parsed {
  // Compose files and shells pass an unset variable on as an empty one.
  const set = Object.entries(variables)
    .map(([variable, value]) => [variable, value?.trim()])
    .filter(([, value]) => value);
  const { data, error } = schema.safeParse(Object.fromEntries(set), { error: plainMessage });
  return error
    ? refuseSettings(error.issues.map(({ path, message }) => `${String(path[0])} ${message}`))
    : data;
}

export function refuseSettings(problems: string[]): never {
  throw new InvalidSettings(
    ['Hookline cannot start with these settings:', ...new Set(problems)].join('\n  '),
  );
}
