import { fitsPattern } from '../patterns.js';
import type { TopicSettings } from '../settings.js';
import { Topics } from '../topics.js';
import { isPattern, type Source } from './source.js';

/** The source that names the topic, or else the first whose pattern fits. No pattern fits Hookline's own topics, or Kafka's. */
export function sourceOf(
  { sources, prefix }: Pick<TopicSettings, 'sources' | 'prefix'>,
  topic: string,
): Source | undefined {
  const named = sources.find((source) => source.topic === topic);
  if (named || topic.startsWith('_') || new Topics(prefix).layoutOf(topic)) return named;
  return sources.find((source) => isPattern(source.topic) && fitsPattern(source.topic, topic));
}
