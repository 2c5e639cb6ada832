import type { Inspector, TopicFacts } from '#bus';
import { isPattern, planTopics, sourceOf, type Settings, type Source } from '#core';
import { failed, ok, skipped, someOf, warning, type Verdict } from './finding.js';

/** `existing` are the cluster's topics, some of which may fit a pattern. */
export function topicsOf(settings: Settings, existing: string[]): string[] {
  const named = settings.sources.map(({ topic }) => topic).filter((topic) => !isPattern(topic));
  const sources = new Set([...named, ...existing.filter((topic) => sourceOf(settings, topic))]);
  return [...sources, ...planTopics(settings).topics.map(({ name }) => name)];
}

export function sourcesAmong(facts: TopicFacts[], settings: Settings): TopicFacts[] {
  return facts.filter(({ name }) => sourceOf(settings, name));
}

export function checkSources(settings: Settings, facts: TopicFacts[]): Verdict {
  const sources = sourcesAmong(facts, settings);
  const found = sources.filter(({ partitions }) => partitions !== 0).map(({ name }) => name);
  const isMissing = ({ topic }: Source): boolean =>
    !found.some((name) => sourceOf(settings, name)?.topic === topic);
  const missing = settings.sources.filter(isMissing).map(({ topic }) => topic);
  if (missing.length > 0) {
    return warning(
      `Missing, and waited for: ${someOf(missing)}`,
      'Create each with `kafka-topics.sh --create --topic <name>`, or correct HOOKLINE_SOURCE_TOPICS or hookline.yaml.',
    );
  }
  if (sources.some(isHidden)) return skipped('Needs the right to describe them');
  return ok(sources.length > 0 ? `Found ${someOf(found)}` : 'None is named');
}

export async function checkOwnTopics(
  settings: Settings,
  facts: TopicFacts[],
  inspector: Inspector,
): Promise<Verdict> {
  const found = new Map(facts.map(({ name, partitions }) => [name, partitions]));
  const planned = planTopics(settings).topics;
  const missing = planned.filter(({ name }) => found.get(name) === 0);
  const problems: { detail: string; fix: string }[] = [];

  const narrow = planned.flatMap(({ name, partitions }) => {
    const has = found.get(name);
    return has && has < partitions ? `${name} has ${has} of ${partitions}` : [];
  });
  if (narrow.length > 0) {
    problems.push({
      detail: `Too few partitions: ${someOf(narrow)}`,
      fix: 'Add partitions with `kafka-topics.sh --alter --topic <name> --partitions <count>`.',
    });
  }

  const refusals = await inspector.dryRunCreation(missing);
  const [refusal] = refusals;
  if (refusal) {
    const alternative = refusal.isForbidden
      ? `allow Create on topics with the prefix "${settings.prefix}."`
      : "correct the cluster's default.replication.factor or its policy for new topics";
    problems.push({
      detail: `Missing, and cannot be created (${refusal.reason}): ${someOf(refusals.map(({ topic }) => topic))}`,
      fix: `Create them with the commands that \`hookline topics plan\` prints, or ${alternative}.`,
    });
  }

  if (problems.length > 0) {
    return failed(problems.map(({ detail }) => detail).join('. '), problems.map(({ fix }) => fix).join(' '));
  }
  if (planned.some(({ name }) => found.get(name) === undefined)) {
    return skipped('Needs the right to describe them');
  }
  if (missing.length === 0) return ok(`All ${planned.length} exist`);
  return ok(`${planned.length - missing.length} exist, and Hookline can create the other ${missing.length}`);
}

function isHidden({ partitions }: TopicFacts): boolean {
  return partitions === undefined;
}
