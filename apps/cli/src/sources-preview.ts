import { latestRecords, type KafkaRecord } from '#bus';
import {
  InvalidEvent,
  KAFKA_SECURITY_VARIABLES,
  Skipped,
  sourceOf,
  type Settings,
  type WebhookEvent,
} from '#core';
import { EndpointCache, RecordReader, routeOf } from '#pipeline';
import { openDatabase } from '#store';
import { chooseEnvironment } from './doctor/environment.js';
import { readPartialSettings } from './partial-settings.js';
import { printable } from './printable.js';

const NEEDED = [
  'KAFKA_BROKERS',
  ...KAFKA_SECURITY_VARIABLES,
  'HOOKLINE_CONFIG',
  'HOOKLINE_SOURCE_TOPICS',
  'HOOKLINE_SCHEMA_REGISTRY_URL',
  'HOOKLINE_DEFAULT_TENANT',
];

export interface PreviewOptions {
  count: number;
  json?: boolean;
}

type Preview = Pick<KafkaRecord, 'partition' | 'offset'> &
  (
    | {
        result: 'event';
        tenant: string;
        id: string;
        type: string;
        key: string | null;
        payload: string;
        webhooks?: number;
      }
    | { result: 'rejected' | 'skipped'; reason: string }
  );

/** Shows what ingest would make of a topic's latest records. It stores, commits and sends nothing. */
export async function previewSource(topic: string, { count, json }: PreviewOptions): Promise<void> {
  const partial = readPartialSettings((await chooseEnvironment()).variables);
  const settings = partial.using(...NEEDED);
  if (!settings) {
    const problems = partial.problems.filter(({ variable }) => NEEDED.includes(variable));
    throw new Error(problems.map(({ message }) => message).join('\n'));
  }
  const records = await latestRecords(settings, topic, count);
  if (!records) throw new Error(`Kafka has no topic named ${printable(topic)}.`);
  if (!sourceOf(settings, topic))
    {console.error(`No source names ${topic}, so it is read as envelopes and CloudEvents.`);}

  const reader = new RecordReader(settings);
  await reader.prepareFor(records);
  const endpoints = partial.using('DATABASE_URL') && (await readEndpoints(settings));
  const previews = records.map((record) => previewOf(record, reader.read(record), endpoints));
  if (json) console.log(JSON.stringify(previews));
  else console.log(printable(previews.map(describe).join('\n\n') || 'The topic holds no records.'));
  if (previews.some(({ result }) => result === 'rejected')) process.exitCode = 1;
}

async function readEndpoints({ databaseUrl }: Settings): Promise<EndpointCache> {
  const database = await openDatabase(databaseUrl);
  const endpoints = new EndpointCache(database.manager);
  await endpoints.refresh().finally(() => database.destroy());
  return endpoints;
}

function previewOf(
  { partition, offset }: KafkaRecord,
  event: WebhookEvent | InvalidEvent | Skipped,
  endpoints: EndpointCache | undefined,
): Preview {
  if (event instanceof Skipped) return { partition, offset, result: 'skipped', reason: event.reason };
  if (event instanceof InvalidEvent) return { partition, offset, result: 'rejected', reason: event.reason };
  const route = endpoints && routeOf(event, endpoints);
  if (route?.violation) return { partition, offset, result: 'rejected', reason: route.violation.reason };
  const { tenant, id, type, key, body } = event;
  const webhooks = route && route.endpoints.length + route.ordered.length;
  return {
    partition,
    offset,
    result: 'event',
    tenant,
    id,
    type,
    key: key?.toString() ?? null,
    payload: body.toString(),
    webhooks,
  };
}

function describe(preview: Preview): string {
  const place = `partition ${preview.partition}, offset ${preview.offset}`;
  if (preview.result !== 'event') return `${place}: ${preview.result}, since ${preview.reason}`;
  const { type, tenant, key, webhooks, payload } = preview;
  const facts = [
    `${type} for tenant ${tenant}`,
    key === null ? [] : `key ${key}`,
    webhooks === undefined ? [] : `webhooks ${webhooks}`,
  ];
  return `${place}: ${facts.flat().join(', ')}\n${payload}`;
}
