import type { KafkaRecord } from '#bus';
import {
  EventContent,
  InvalidEvent,
  Skipped,
  inTurns,
  keyText,
  mappingFit,
  omitsFields,
  placesIn,
  subscribersOf,
  unlessUnreadable,
  type MappingFit,
  type Source,
} from '#core';
import type { EndpointCache, RecordReader } from '#pipeline';

/** What ingest would make of one record. */
export type Preview = Pick<KafkaRecord, 'partition' | 'offset'> &
  MappingFit &
  (
    | {
        result: 'event';
        /** The first of `tenants`, if there are several. */
        tenant: string;
        tenants?: string[];
        channels?: string[];
        tags?: string[];
        deliver_at?: string;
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
        /** In place of the key, headers and value, if the source leaves fields out. */
        places?: string[];
      }
    | { result: 'skipped'; reason: string }
  );

export async function previewOf(
  record: KafkaRecord,
  source: Source | undefined,
  reader: RecordReader,
  endpoints: EndpointCache | undefined,
): Promise<Preview> {
  const preview = await outcomeOf(record, source, reader, endpoints);
  if (preview.result === 'skipped') return preview;
  return { ...preview, ...(source ? mappingFit(record, source, reader.decode) : { unmatched: [] }) };
}

async function outcomeOf(
  record: KafkaRecord,
  source: Source | undefined,
  reader: RecordReader,
  endpoints: EndpointCache | undefined,
): Promise<Preview> {
  const { partition, offset } = record;
  const event = reader.read(record);
  if (event instanceof Skipped) return { partition, offset, result: 'skipped', reason: event.reason };
  if (event instanceof InvalidEvent) return rejectionOf(record, event, source, reader);
  const { tenant, tenants, channels, tags, deliverAt, id, type, key, body } = event;
  const content = new EventContent(type, body, channels);
  const problem = await endpoints?.schemaOf(event)?.check(content, tenant);
  if (problem) return rejectionOf(record, InvalidEvent.inFields([problem]), source, reader);
  const audience = endpoints?.isInternal(type) ? [] : (tenants ?? [tenant]);
  const candidates = endpoints && audience.flatMap((one) => [...endpoints.ofTenant(one)]);
  const webhooks =
    candidates &&
    (await inTurns(tenant, subscribersOf(candidates, content, endpoints.withoutTransforms(content))))?.length;
  return {
    partition,
    offset,
    result: 'event',
    tenant,
    tenants,
    channels,
    tags,
    deliver_at: deliverAt === undefined ? undefined : new Date(deliverAt).toISOString(),
    id,
    type,
    key: key && keyText(key),
    payload: body.toString(),
    webhooks,
  };
}

/** Includes as much of the record as may be shown, which the user needs in order to correct the source. */
function rejectionOf(
  record: KafkaRecord,
  { reason }: InvalidEvent,
  source: Source | undefined,
  reader: RecordReader,
): Preview {
  const { partition, offset, key, headers, value } = record;
  if (source && omitsFields(source)) {
    const places = placesIn(record, source, reader.decode);
    return { partition, offset, result: 'rejected', reason, key: null, headers: {}, value: null, places };
  }
  const decoded = (bytes: Buffer, part: 'key' | 'value'): Buffer =>
    unlessUnreadable(() => reader.decode(bytes, part, record)) ?? bytes;
  return {
    partition,
    offset,
    result: 'rejected',
    reason,
    key: key && keyText(decoded(key, 'key')),
    headers: Object.fromEntries(Array.from(headers, ([name, bytes]) => [name, bytes?.toString() ?? null])),
    value: value && decoded(value, 'value').toString(),
  };
}
