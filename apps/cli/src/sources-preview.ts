import { latestRecords, type KafkaRecord } from '#bus';
import { InvalidEvent, KAFKA_SECURITY_VARIABLES, Skipped, sourceOf, type Settings } from '#core';
import { EndpointCache, RecordReader, routeOf } from '#pipeline';
import { reasonOf } from '#runtime';
import { openDatabase } from '#store';
import { chooseEnvironment } from './doctor/environment.js';
import { readPartialSettings } from './partial-settings.js';
import { printable } from './printable.js';
import { counted } from './terminal/words.js';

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

const SHOWN_CHARACTERS = 500;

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
    | {
        result: 'rejected';
        reason: string;
        key: string | null;
        headers: Record<string, string | null>;
        value: string | null;
      }
    | { result: 'skipped'; reason: string }
  );

/** Shows what ingest would make of a topic's latest records. It stores, commits and sends nothing. */
export async function previewSource(topic: string, { count, json }: PreviewOptions): Promise<void> {
  const partial = readPartialSettings((await chooseEnvironment()).variables);
  const settings = partial.using(...NEEDED);
  if (!settings) throw new Error(partial.problemsWith(...NEEDED).join('\n'));
  const records = await latestRecords(settings, topic, count);
  if (!records) throw new Error(`Kafka has no topic named ${printable(topic)}.`);
  if (!sourceOf(settings, topic)) {
    console.error(
      `${topic} is not a source, so Hookline does not read it. Here it is read as envelopes and CloudEvents.`,
    );
  }

  const reader = new RecordReader(settings);
  await reader.prepareFor(records);
  const endpoints = partial.using('DATABASE_URL') && (await readEndpoints(settings));
  const previews = records.map((record) => previewOf(record, reader, endpoints));
  if (json) console.log(JSON.stringify(previews));
  else console.log(printable([...previews.map(describe), summaryOf(previews)].join('\n\n')));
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
    console.error(
      `Webhooks and the schemas of event types are not checked, since Postgres cannot be read: ${reasonOf(error)}`,
    );
    return undefined;
  }
}

function previewOf(record: KafkaRecord, reader: RecordReader, endpoints: EndpointCache | undefined): Preview {
  const { partition, offset } = record;
  const event = reader.read(record);
  if (event instanceof Skipped) return { partition, offset, result: 'skipped', reason: event.reason };
  if (event instanceof InvalidEvent) return rejectionOf(record, event, reader);
  const route = endpoints && routeOf(event, endpoints);
  if (route?.violation) return rejectionOf(record, route.violation, reader);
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

/** With what the record holds, since that is what its source must be made to fit. */
function rejectionOf(
  { partition, offset, key, headers, value }: KafkaRecord,
  { reason }: InvalidEvent,
  reader: RecordReader,
): Preview {
  const textOf = (bytes: Buffer | null): string | null => {
    try {
      return bytes && reader.decode(bytes).toString();
    } catch {
      return String(bytes);
    }
  };
  return {
    partition,
    offset,
    result: 'rejected',
    reason,
    key: textOf(key),
    headers: Object.fromEntries(Array.from(headers, ([name, bytes]) => [name, bytes?.toString() ?? null])),
    value: textOf(value),
  };
}

function summaryOf(previews: Preview[]): string {
  if (previews.length === 0) return 'The topic holds no records.';
  const count = (wanted: Preview['result']): number =>
    previews.filter(({ result }) => result === wanted).length;
  return `${counted(count('event'), 'event')}, ${count('rejected')} rejected, ${count('skipped')} skipped. Nothing was sent.`;
}

function describe(preview: Preview): string {
  const place = `partition ${preview.partition}, offset ${preview.offset}`;
  if (preview.result === 'skipped') return `${place}: skipped: ${preview.reason}`;
  if (preview.result === 'rejected') {
    const headers = Object.entries(preview.headers).map(([name, text]) => [`header.${name}`, text] as const);
    const parts = [['key', preview.key] as const, ...headers, ['value', preview.value] as const].flatMap(
      ([name, text]) =>
        text === null
          ? []
          : `  ${name}: ${text.slice(0, SHOWN_CHARACTERS)}${text.length > SHOWN_CHARACTERS ? '…' : ''}`,
    );
    return [`${place}: rejected: ${preview.reason}`, ...parts].join('\n');
  }
  const { type, tenant, key, webhooks, payload } = preview;
  const facts = [
    `${type} for tenant ${tenant}`,
    key === null ? [] : `key ${key}`,
    webhooks === undefined ? [] : `matches ${counted(webhooks, 'webhook')}`,
  ];
  return `${place}: ${facts.flat().join(', ')}\n${payload}`;
}
