import type { TopicSettings } from './settings.js';
import { sourceOf } from './sources/source-of.js';
import { Topics, type TopicLayout } from './topics.js';

export interface PlannedAcl {
  resource_type: 'topic' | 'group';
  name: string;
  pattern_type: 'literal' | 'prefixed';
  operations: string[];
}

export interface TopicPlan {
  topics: (TopicLayout & { name: string })[];
  acls: PlannedAcl[];
}

/** Every topic that Hookline can come to use with these settings, and the rights that it needs once they exist. */
export function planTopics({ prefix, sources, retrySchedule, topicBudget }: TopicSettings): TopicPlan {
  const topics = new Topics(prefix);
  const names = new Set([
    topics.deadLetter,
    topics.replay,
    topics.rejected,
    topics.shared,
    ...retrySchedule.map((step) => topics.retry(step)),
    ...Array.from({ length: topicBudget }, (_, number) => topics.endpoint(number)),
  ]);
  const own = { name: `${prefix}.`, pattern_type: 'prefixed' } as const;
  return {
    topics: [...names].flatMap((name) => {
      const layout = topics.layoutOf(name);
      return layout ? { name, ...layout } : [];
    }),
    acls: [
      { resource_type: 'topic', ...own, operations: ['Describe', 'Read', 'Write'] },
      { resource_type: 'group', ...own, operations: ['Describe', 'Read'] },
      ...sources.map(({ topic }) => aclToRead(topic)),
    ],
  };
}

/** Kafka's ACLs know only prefixes, so a pattern needs the right to all that starts as it does. */
function aclToRead(topic: string): PlannedAcl {
  const [start = ''] = topic.split('*');
  const isPrefix = start !== topic && start !== '';
  return {
    resource_type: 'topic',
    name: start || '*',
    pattern_type: isPrefix ? 'prefixed' : 'literal',
    operations: ['Describe', 'Read'],
  };
}

/** Whether it is one of Hookline's own topics or of its sources. */
export function isUsedTopic(settings: TopicSettings, topic: string): boolean {
  return (new Topics(settings.prefix).layoutOf(topic) ?? sourceOf(settings, topic)) !== undefined;
}
