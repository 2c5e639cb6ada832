import { LagReader, STAGES, type GroupFacts, type Lag, type Stage, type TopicFacts } from '#bus';
import { Topics, type Settings } from '#core';
import { failed, ok, skipped, warning, type Verdict } from './finding.js';
import { sourcesAmong } from './topic-checks.js';

const MUCH_LAG = 10_000;

const LAG_FIXES: Record<Stage, string> = {
  sources: 'Add ingest processes, up to one for each partition of the source topics.',
  replay: 'Check /health/ready on the ingest role.',
  delivery:
    'Add delivery processes, or raise the rate_limit or max_concurrency of the webhooks that are behind.',
};

export function groupsOf({ prefix, topicBudget }: Settings): string[] {
  const topics = new Topics(prefix);
  const ticketTopics = Array.from({ length: topicBudget }, (_, number) => topics.endpoint(number));
  return [
    ...(['ingest', 'replay', 'retry', 'owner'] as const).map((name) => topics.group(name)),
    ...new Set([topics.shared, ...ticketTopics].map((topic) => topics.deliveryGroup(topic))),
  ];
}

export function checkMembers(settings: Settings, topicFacts: TopicFacts[], groups: GroupFacts[]): Verdict {
  if (groups.some(isHidden)) return skipped('Needs the right to describe the groups');
  const topics = new Topics(settings.prefix);
  const hasSource = sourcesAmong(topicFacts, settings).some(({ partitions }) => partitions);
  // Every process of a role joins these. The groups of endpoint topics come into use as webhooks are added.
  const roles = [
    { role: 'ingest', group: topics.group(hasSource ? 'ingest' : 'replay') },
    { role: 'delivery', group: topics.deliveryGroup(topics.shared) },
    { role: 'retry', group: topics.group('retry') },
  ].map((entry) => ({ ...entry, members: groups.find(({ name }) => name === entry.group)?.members ?? 0 }));

  const idle = roles.filter(({ members }) => members === 0);
  if (idle.length === 0) return ok(roles.map(({ role, members }) => `${role}: ${members}`).join(', '));
  if (idle.length === roles.length) {
    return warning(
      'No consumer group has a member',
      'Start `hookline serve`. If it runs, give this command the same HOOKLINE_PREFIX.',
    );
  }
  return failed(
    `Hookline runs, but no member is in ${idle.map(({ group }) => group).join(', ')}`,
    `Start \`hookline serve --roles ${idle.map(({ role }) => role).join()}\`. If it runs, read its /health/ready.`,
  );
}

/** The lag, or why it is not read. */
export async function readLag(settings: Settings, groups: GroupFacts[]): Promise<Lag | Verdict> {
  if (groups.some(isHidden)) return skipped('Needs the right to describe the groups');
  // Asking for commits would make a new cluster create its topic for them.
  if (!hasCoordinators(groups)) return skipped('The cluster has no groups yet');
  const reader = new LagReader(settings, new Topics(settings.prefix));
  return reader.read().finally(() => reader.onApplicationShutdown());
}

export function hasCoordinators(groups: GroupFacts[]): boolean {
  return groups.some(({ members }) => members !== undefined);
}

export function checkLag({ stages, retrySteps }: Lag): Verdict {
  const retries = Object.values(retrySteps).reduce((sum, tickets) => sum + tickets, 0);
  const detail = `${STAGES.map((stage) => `${stage}: ${stages[stage]}`).join(', ')}; waiting retries: ${retries}`;
  const behind = STAGES.filter((stage) => stages[stage] > MUCH_LAG);
  return behind.length > 0 ? warning(detail, behind.map((stage) => LAG_FIXES[stage]).join(' ')) : ok(detail);
}

function isHidden({ operations }: GroupFacts): boolean {
  return operations?.includes('Describe') === false;
}
