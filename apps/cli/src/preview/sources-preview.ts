import { latestRecords } from '#bus';
import { KAFKA_SECURITY_VARIABLES, sourceOf, type Settings } from '#core';
import { EndpointCache, RecordReader } from '#pipeline';
import { reasonOf } from '#runtime';
import { UNDEFINED_TABLE, openDatabase, sqlStateOf } from '#store';
import { chooseEnvironment } from '../doctor/environment.js';
import { readPartialSettings } from '../settings/partial-settings.js';
import { printable } from '../terminal/words.js';
import { describePreviews } from './describe.js';
import { previewOf } from './preview.js';

const NEEDED = [
  'KAFKA_BROKERS',
  ...KAFKA_SECURITY_VARIABLES,
  'HOOKLINE_CONFIG',
  'HOOKLINE_SOURCE_TOPICS',
  'HOOKLINE_SCHEMA_REGISTRY_URL',
  'HOOKLINE_DEFAULT_TENANT',
  'HOOKLINE_API_VERSION',
  'HOOKLINE_PREFIX',
];

export interface PreviewOptions {
  count: number;
  json?: boolean;
}

/** Shows what ingest would make of a topic's latest records. It stores, commits and sends nothing. */
export async function previewSource(topic: string, { count, json }: PreviewOptions): Promise<void> {
  const partial = readPartialSettings((await chooseEnvironment()).variables);
  const settings = partial.using(...NEEDED);
  if (!settings) throw new Error(partial.problemsWith(...NEEDED).join('\n'));
  const records = await latestRecords(settings, topic, count);
  if (!records) throw new Error(`Kafka has no topic named ${printable(topic)}.`);
  const source = sourceOf(settings, topic);
  if (!source) {
    console.error(
      `${topic} is not a source, so Hookline does not read it. Here it is read as envelopes and CloudEvents.`,
    );
  }

  const reader = new RecordReader(settings);
  await reader.prepareFor(records);
  const endpoints = partial.using('DATABASE_URL') && (await readEndpoints(settings));
  const previews = await Promise.all(records.map((record) => previewOf(record, source, reader, endpoints)));
  if (json) console.log(JSON.stringify(previews));
  else console.log(printable(describePreviews(previews)));
  if (previews.some(({ result }) => result === 'rejected')) process.exitCode = 1;
}

/** A source is often previewed before Hookline has ever run, so the database may be empty or out of reach. */
async function readEndpoints({ databaseUrl }: Settings): Promise<EndpointCache | undefined> {
  try {
    const database = await openDatabase(databaseUrl);
    const endpoints = new EndpointCache(database.manager);
    await endpoints.refresh().finally(() => database.destroy());
    return endpoints;
  } catch (error) {
    const why =
      sqlStateOf(error) === UNDEFINED_TABLE
        ? 'Hookline has not run on this database yet.'
        : `Postgres cannot be read: ${reasonOf(error)}`;
    console.error(`Webhooks and the schemas of event types are not checked, since ${why}`);
    return undefined;
  }
}
