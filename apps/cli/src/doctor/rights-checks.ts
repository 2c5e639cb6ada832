import type { GroupFacts, TopicFacts } from '#bus';
import { groupBy, planTopics, type PlannedAcl, type Settings } from '#core';
import { failed, ok, someOf, warning, type Verdict } from './finding.js';

/** Compares what Kafka allows with the ACLs that `hookline topics plan` asks for. */
export function checkRights(
  settings: Settings,
  type: PlannedAcl['resource_type'],
  resources: (TopicFacts | GroupFacts)[],
): Verdict {
  const acls = planTopics(settings).acls.filter(({ resource_type }) => resource_type === type);
  const lacks = resources.flatMap(({ name, operations }) => {
    const lacking = neededOn(name, acls).filter((operation) => operations?.includes(operation) === false);
    return lacking.length > 0 ? { name, lacking: lacking.join(', ') } : [];
  });
  if (lacks.length > 0) {
    const details = [...groupBy(lacks, ({ lacking }) => lacking)].map(
      ([lacking, alike]) => `Lacks ${lacking} on ${someOf(alike.map(({ name }) => name))}`,
    );
    return failed(
      details.join('. '),
      'Run the kafka-acls.sh commands that `hookline topics plan --principal User:<name>` prints, and remove any ACL that denies these.',
    );
  }
  const unreported = resources.filter(({ operations }) => !operations).map(({ name }) => name);
  if (unreported.length === 0) return ok(`Hookline has the rights that it needs on every ${type}`);
  return warning(
    `Kafka did not report the rights on ${someOf(unreported)}`,
    'Check again once Hookline has started. A new cluster reports nothing of groups until its first consumer joins.',
  );
}

function neededOn(resource: string, acls: PlannedAcl[]): string[] {
  // A source topic may share Hookline's prefix, and is still only read.
  const acl =
    acls.find(({ pattern_type, name }) => pattern_type === 'literal' && name === resource) ??
    acls.find(({ pattern_type, name }) => pattern_type === 'prefixed' && resource.startsWith(name));
  return acl?.operations ?? [];
}
