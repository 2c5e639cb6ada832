import { splitBatch, type WrittenEvent } from '../event/batch.js';
import { assembleEvent, type EventDefaults, type FieldReader, type WebhookEvent } from '../event/envelope.js';
import { Unreadable, type InvalidEvent } from '../event/invalid-event.js';
import type { Steps } from '../work/steps.js';
import { contentTypeOf, hasCloudEventHeaders } from './cloud-events.js';
import { envelopeFields } from './formats.js';
import { HeaderList, RecordView, type RecordHeader, type RecordHeaders } from './record-view.js';

/** A request has many headers, and each event of a batch would look through them all. */
const READ_HEADER = /^ce[-_]|^cloudevents_|^content-type$|tenant/i;

/** The headers that bear on a request's events. Node's `rawHeaders` has names and values in turn, repeats included. */
export function eventHeadersOf(rawHeaders: string[]): RecordHeaders {
  const headers: RecordHeader[] = [];
  for (let at = 0; at < rawHeaders.length; at += 2) {
    const name = rawHeaders[at] ?? '';
    if (READ_HEADER.test(name)) {
      headers.push([name.toLowerCase(), Buffer.from(rawHeaders[at + 1] ?? '', 'latin1')]);
    }
  }
  return new HeaderList(headers);
}

/** Undefined if the body is meant as one event. That of a binary CloudEvent is its data, even if it is an array. */
export function* splitRequest(
  body: Buffer,
  headers: RecordHeaders,
  most: number,
): Steps<WrittenEvent[] | InvalidEvent | undefined> {
  const contentType = contentTypeOf(headers) ?? '';
  if (hasCloudEventHeaders(headers) && !contentType.startsWith('application/cloudevents-batch')) {
    return undefined;
  }
  return yield* splitBatch(body, { isLines: /ndjson|jsonl/.test(contentType), most });
}

/** Reads one event of an HTTP request, as a Kafka record with this value and these headers would be read. */
export function readEvent(
  value: Buffer,
  defaults: EventDefaults,
  headers: RecordHeaders = new HeaderList(),
): WebhookEvent | InvalidEvent {
  const record = { topic: '', partition: 0, offset: 0, timestamp: 0, key: null, value, headers };
  const view = new RecordView(record, {}, (bytes) => bytes);
  let fields: FieldReader | undefined;
  return assembleEvent((field) => (fields ??= envelopeFields(view, httpAttribute))(field), defaults);
}

/** The HTTP binding removes quotes and then percent-decodes once. Some SDKs encode nothing, so a lone % stays. */
function httpAttribute(text: string, name: string): string {
  const unquoted = /^".*"$/s.test(text) ? text.slice(1, -1).replace(/\\(.)/gs, '$1') : text;
  try {
    return unquoted.replace(/(%[\da-f]{2})+/gi, (encoded) => decodeURIComponent(encoded));
  } catch {
    throw Unreadable.inField(name, 'is percent-encoded, but not as UTF-8');
  }
}
