import { planTopics, readTopicSettings, type TopicPlan } from '#core';
import { readSourceFile } from '../settings/source-file.js';
import { shellQuoted } from '../terminal/words.js';

export interface PlanOptions {
  json?: boolean;
  principal: string;
}

export function printTopicPlan({ json, principal }: PlanOptions): void {
  const plan = planTopics(readTopicSettings(process.env, readSourceFile(process.env)));
  console.log(json ? JSON.stringify(plan, null, 2) : commandsFor(plan, principal).join('\n'));
}

/** Nothing else needs quoting, since settings allow only the characters of a topic's name. */
function commandsFor({ topics, acls }: TopicPlan, principal: string): string[] {
  const run = (tool: string, args: string[]): string =>
    `${tool} --bootstrap-server "$KAFKA_BROKERS" ${args.join(' ')}`;
  return [
    "# Topics. Each gets the cluster's default replication factor.",
    ...topics.map(({ name, partitions, configs }) =>
      run('kafka-topics.sh', [
        ...['--create', '--if-not-exists', '--topic', name, '--partitions', String(partitions)],
        ...Object.entries(configs).flatMap(([setting, value]) => ['--config', `${setting}=${value}`]),
      ]),
    ),
    '# ACLs',
    ...acls.map(({ resource_type, name, pattern_type, operations }) =>
      run('kafka-acls.sh', [
        ...[
          '--add',
          '--allow-principal',
          shellQuoted(principal),
          `--${resource_type}`,
          name === '*' ? "'*'" : name,
          '--resource-pattern-type',
          pattern_type,
        ],
        ...operations.flatMap((operation) => ['--operation', operation]),
      ]),
    ),
  ];
}
