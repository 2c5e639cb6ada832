import type { KafkaRecord } from '#bus';
import { InvalidEvent, Skipped, keyText, unlessUnreadable, unmatchedPlaces, type Source } from '#core';
import { routeOf, type EndpointCache, type RecordReader } from '#pipeline';

/** What ingest would make of one record. */
export type Preview = Pick<KafkaRecord, 'partition' | 'offset'> & {
  /** The source's places at which the record has nothing. Left out if it is skipped. */
  unmatched?: string[];
} & (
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

export function previewOf(
  record: KafkaRecord,
  source: Source | undefined,
  reader: RecordReader,
  endpoints: EndpointCache | undefined,
): Preview {
  const preview = outcomeOf(record, reader, endpoints);
  if (preview.result === 'skipped') return preview;
  return { ...preview, unmatched: source ? unmatchedPlaces(record, source, reader.decode) : [] };
}

function outcomeOf(record: KafkaRecord, reader: RecordReader, endpoints: EndpointCache | undefined): Preview {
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
    key: key && keyText(key),
    payload: body.toString(),
    webhooks,
  };
}

/** Includes the record's key, headers and value, which the user needs in order to correct the source. */
function rejectionOf(record: KafkaRecord, { reason }: InvalidEvent, reader: RecordReader): Preview {
  const { partition, offset, key, headers, value } = record;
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
