import { Inspector, type BrokerAddress } from '#bus';
import type { Settings } from '#core';
import { reasonOf } from '#runtime';
import type { PartialSettings } from '../partial-settings.js';
import { failed, ok, promptly, runChecks, skipped, type Finding, type Verdict } from './finding.js';
import { checkLag, checkMembers, groupsOf } from './group-checks.js';
import { checkRights } from './rights-checks.js';
import { checkOwnTopics, checkSources, topicsOf } from './topic-checks.js';

const TOPIC_VARIABLES = [
  'HOOKLINE_PREFIX',
  'HOOKLINE_SOURCE_TOPICS',
  'HOOKLINE_CONFIG',
  'HOOKLINE_RETRY_SCHEDULE',
  'HOOKLINE_TOPIC_BUDGET',
];

export async function checkKafka(partial: PartialSettings): Promise<Finding[]> {
  const settings = partial.using('KAFKA_BROKERS');
  if (!settings) return [{ check: 'kafka.connection', ...skipped('Needs KAFKA_BROKERS') }];
  const inspector = new Inspector(settings);
  try {
    const findings = await checkConnections(inspector, settings);
    if (findings.some(({ status }) => status === 'failed')) return findings;
    if (partial.using(...TOPIC_VARIABLES)) {
      return [...findings, ...(await checkContents(inspector, settings))];
    }
    return [...findings, { check: 'kafka.own_topics', ...skipped('Needs valid topic settings') }];
  } finally {
    // kafkajs waits for every answer that it is owed.
    void inspector.close().catch(() => undefined);
  }
}

async function checkConnections(inspector: Inspector, { kafkaBrokers }: Settings): Promise<Finding[]> {
  const check = 'kafka.connection';
  let advertised;
  try {
    advertised = await promptly(inspector.connect());
  } catch (error) {
    const verdict = failed(
      `Could not reach ${kafkaBrokers.join(', ')}: ${reasonOf(error)}`,
      'Check the hosts and ports in KAFKA_BROKERS, that Kafka runs, and that no firewall is in the way.',
    );
    return [{ check, ...verdict }];
  }
  return [
    { check, ...ok('Kafka answers') },
    { check: 'kafka.brokers', ...(await checkBrokers(inspector, advertised)) },
  ];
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

function checkContents(inspector: Inspector, settings: Settings): Promise<Finding[]> {
  const topics = inspector.topics(topicsOf(settings, inspector.topicNames));
  const groups = inspector.groups(groupsOf(settings));
  return runChecks(
    {
      'kafka.source_topics': async () => checkSources(settings, await topics),
      'kafka.own_topics': async () => checkOwnTopics(settings, await topics, inspector),
      'kafka.topic_rights': async () => checkRights(settings, 'topic', await topics),
      'kafka.group_rights': async () => checkRights(settings, 'group', await groups),
      'kafka.members': async () => checkMembers(settings, ...(await Promise.all([topics, groups]))),
      'kafka.lag': async () => checkLag(settings, await groups),
    },
    "Look in the brokers' logs for the cause, and check that every partition has a leader.",
  );
}
