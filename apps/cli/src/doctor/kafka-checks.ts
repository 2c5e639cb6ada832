import { Inspector, checkKafkaSecurity, type BrokerAddress, type Lag } from '#bus';
import { KAFKA_SECURITY_VARIABLES, type KafkaSecurity, type Settings } from '#core';
import { reasonOf } from '#runtime';
import type { PartialSettings } from '../settings/partial-settings.js';
import { failed, ok, promptly, runChecks, skipped, warning, type Finding, type Verdict } from './finding.js';
import { checkLag, checkMembers, groupsOf, hasCoordinators, readLag } from './group-checks.js';
import { checkLeaders, checkPrefix, checkReplication, checkRetention } from './log-checks.js';
import { checkMappings } from './mapping-checks.js';
import { checkRights } from './rights-checks.js';
import { checkOwnTopics, checkSources, topicsOf } from './topic-checks.js';

const TOPIC_VARIABLES = [
  'HOOKLINE_PREFIX',
  'HOOKLINE_SOURCE_TOPICS',
  'HOOKLINE_CONFIG',
  'HOOKLINE_RETRY_SCHEDULE',
  'HOOKLINE_TOPIC_BUDGET',
];

const FIXES: [RegExp, string][] = [
  [/OAUTH|token/, 'Check the KAFKA_OAUTH_ variables, and the issuer and audience that the brokers expect.'],
  [
    /SASL/,
    'Check KAFKA_SASL_MECHANISM, KAFKA_SASL_USERNAME and KAFKA_SASL_PASSWORD, and that the listener uses SASL.',
  ],
  [/certificate|TLS/, 'Make KAFKA_SECURITY_PROTOCOL and the KAFKA_SSL_ variables fit the listener.'],
  [
    /Closed connection/,
    'A broker hangs up on a client of another protocol. If the listener uses SASL, set KAFKA_SASL_MECHANISM.',
  ],
];

export async function checkKafka(partial: PartialSettings): Promise<Finding[]> {
  const settings = partial.using('KAFKA_BROKERS');
  if (!settings) return [{ check: 'kafka.connection', ...skipped('Needs KAFKA_BROKERS') }];
  const unusable = partial.using(...KAFKA_SECURITY_VARIABLES)
    ? await promptly(checkKafkaSecurity(settings.kafkaSecurity)).catch((error: unknown) =>
        failed(reasonOf(error), 'Correct that variable, or the file that it names.'),
      )
    : skipped('Needs valid TLS and SASL settings');
  if (unusable) return [{ check: 'kafka.connection', ...unusable }];
  const inspector = new Inspector(settings);
  try {
    const findings = await checkConnections(inspector, settings);
    if (findings.some(({ status }) => status === 'failed')) return findings;
    if (partial.using(...TOPIC_VARIABLES)) {
      return [...findings, ...(await checkContents(inspector, settings, partial))];
    }
    return [...findings, { check: 'kafka.own_topics', ...skipped('Needs valid topic settings') }];
  } finally {
    // Not awaited, since kafkajs waits for the answer to every open request.
    void inspector.close().catch(() => undefined);
  }
}

async function checkConnections(
  inspector: Inspector,
  { kafkaBrokers, kafkaSecurity }: Settings,
): Promise<Finding[]> {
  const check = 'kafka.connection';
  let advertised;
  try {
    advertised = await promptly(inspector.connect());
  } catch (error) {
    const verdict = failed(
      `Could not reach ${kafkaBrokers.join(', ')}: ${reasonOf(error)}`,
      FIXES.find(([cause]) => cause.test(reasonOf(error)))?.[1] ??
        'Check the hosts and ports in KAFKA_BROKERS, that Kafka runs, and that no firewall is in the way.',
    );
    return [{ check, ...verdict }];
  }
  return [
    { check, ...judgeSecurity(kafkaSecurity) },
    { check: 'kafka.brokers', ...(await checkBrokers(inspector, advertised)) },
  ];
}

function judgeSecurity({ tls, sasl }: KafkaSecurity): Verdict {
  if (tls?.verify === 'none') {
    return warning(
      'Kafka answers, but its certificate is not verified',
      "Give the brokers' authority as KAFKA_SSL_CA, and unset KAFKA_SSL_VERIFY.",
    );
  }
  if (!tls && sasl && !sasl.mechanism.startsWith('SCRAM')) {
    return warning(
      `Kafka answers, but ${sasl.mechanism} sends its secret unencrypted`,
      'Use a SASL_SSL listener.',
    );
  }
  const transport = tls && (tls.cert ? ' over mutual TLS' : ' over TLS');
  return ok(`Kafka answers${transport ?? ''}${sasl ? ` with SASL ${sasl.mechanism}` : ''}`);
}

async function checkBrokers(inspector: Inspector, advertised: BrokerAddress[]): Promise<Verdict> {
  const addressOf = ({ host, port }: BrokerAddress): string => `${host}:${port}`;
  const outcomes = advertised.map((broker) =>
    promptly(inspector.ping(broker)).then(
      () => [],
      (error: unknown) => [`Broker ${broker.nodeId} advertises ${addressOf(broker)}: ${reasonOf(error)}`],
    ),
  );
  const problems = (await Promise.all(outcomes)).flat();
  if (problems.length === 0) return ok(`Reached ${advertised.map(addressOf).join(', ')}`);
  return failed(
    problems.join('; '),
    "Set each broker's advertised.listeners to an address that this host can reach, or start the broker if it is down.",
  );
}

function checkContents(
  inspector: Inspector,
  settings: Settings,
  partial: PartialSettings,
): Promise<Finding[]> {
  const topics = inspector.topics(topicsOf(settings, inspector.topicNames));
  const groups = inspector.groups(groupsOf(settings));
  const reading = groups.then((groups) => readLag(settings, groups));
  const judgeLag = (judge: (lag: Lag) => Verdict) => (): Promise<Verdict> =>
    reading.then((lag) => ('status' in lag ? lag : judge(lag)));
  return runChecks(
    {
      'kafka.source_topics': async () => checkSources(settings, await topics),
      'kafka.source_mappings': async () =>
        partial.using('HOOKLINE_SCHEMA_REGISTRY_URL', 'HOOKLINE_DEFAULT_TENANT', 'HOOKLINE_API_VERSION')
          ? checkMappings(settings, await topics)
          : skipped('Needs the settings for reading sources'),
      'kafka.own_topics': async () => checkOwnTopics(settings, await topics, inspector),
      'kafka.topic_rights': async () => checkRights(settings, 'topic', await topics),
      'kafka.group_rights': async () => checkRights(settings, 'group', await groups),
      'kafka.members': async () => checkMembers(settings, ...(await Promise.all([topics, groups]))),
      'kafka.prefix': async () =>
        partial.using('DATABASE_URL')
          ? checkPrefix(settings, hasCoordinators(await groups))
          : skipped('Needs Postgres'),
      'kafka.leaders': () => Promise.resolve(checkLeaders(settings, inspector)),
      'kafka.replication': () => Promise.resolve(checkReplication(settings, inspector)),
      'kafka.lag': judgeLag(checkLag),
      'kafka.source_retention': judgeLag(checkRetention),
    },
    "Look in the brokers' logs for the cause, and check that every partition has a leader.",
  );
}
