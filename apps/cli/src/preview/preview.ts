import type { KafkaRecord } from '#bus';
import { InvalidEvent, Skipped } from '#core';
import { routeOf, type EndpointCache, type RecordReader } from '#pipeline';

/** What ingest would make of one record. */
export type Preview = Pick<KafkaRecord, 'partition' | 'offset'> &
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

export function previewOf(
  record: KafkaRecord,
  reader: RecordReader,
  endpoints: EndpointCache | undefined,
): Preview {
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
