import { latestRecords, type TopicFacts } from '#bus';
import { omitsFields, sourceOf, type Settings } from '#core';
import { RecordReader } from '#pipeline';
import { reasonOf } from '#runtime';
import { unmatchedIn } from '../preview/describe.js';
import { previewOf } from '../preview/preview.js';
import { ok, skipped, someOf, warning, type Verdict } from './finding.js';

const SAMPLE = { topics: 20, records: 20 };

/** Tries the sources that leave fields out on their topics' latest records. */
export async function checkMappings(settings: Settings, facts: TopicFacts[]): Promise<Verdict> {
  const mapped = facts.filter(({ name, partitions }) => {
    const source = sourceOf(settings, name);
    return partitions && source && omitsFields(source);
  });
  const topics = mapped.slice(0, SAMPLE.topics).map(({ name }) => name);
  if (topics.length === 0) return ok('No topic has a mapping');
  const reader = new RecordReader(settings);
  try {
    const problems = (await Promise.all(topics.map((topic) => problemsOn(topic, settings, reader)))).flat();
    if (problems.length === 0) return ok(`The latest records of ${someOf(topics)} fit`);
    return warning(
      problems.join('; '),
      'Run `hookline sources preview <topic>`, and correct hookline.yaml or the producer.',
    );
  } catch (error) {
    return skipped(`The latest records cannot be read: ${reasonOf(error)}`);
  }
}

async function problemsOn(topic: string, settings: Settings, reader: RecordReader): Promise<string[]> {
  const records = (await latestRecords(settings, topic, SAMPLE.records)) ?? [];
  await reader.prepareFor(records);
  const source = sourceOf(settings, topic);
  const previews = await Promise.all(records.map((record) => previewOf(record, source, reader, undefined)));
  const reasons = previews.flatMap((preview) => (preview.result === 'rejected' ? preview.reason : []));
  const rejected = reasons
    .slice(-1)
    .map(
      (reason) =>
        `${reasons.length} of the latest ${records.length} records would be rejected, the last since ${reason}`,
    );
  return [...rejected, ...unmatchedIn(previews)].map((problem) => `${topic}: ${problem}`);
}
