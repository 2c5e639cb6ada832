export * from './access-settings.js';
export * from './catalogue/document-text.js';
export * from './catalogue/read-openapi.js';
export * from './catalogue/schema-walk.js';
export * from './catalogue/write-openapi.js';
export * from './collections.js';
export * from './delivery/answer.js';
export * from './delivery/batching.js';
export * from './delivery/dead-letter.js';
export * from './delivery/diagnosis.js';
export * from './delivery/exchange.js';
export * from './delivery/failure.js';
export * from './delivery/hold.js';
export * from './delivery/retry-policy.js';
export * from './delivery/retry-steps.js';
export * from './delivery/send-result.js';
export * from './delivery/signing.js';
export * from './delivery/status-class.js';
export * from './delivery/ticket.js';
export * from './destinations/index.js';
export * from './duration.js';
export * from './endpoint/auth.js';
export * from './endpoint/challenge.js';
export * from './endpoint/endpoint-health.js';
export * from './endpoint/filter-fault.js';
export type { Filter } from './endpoint/filter.js';
export * from './endpoint/matching.js';
export * from './endpoint/request-format.js';
export * from './endpoint/rotation.js';
export * from './endpoint/script-headers.js';
export * from './endpoint/secret-box.js';
export * from './endpoint/secret.js';
export { AUDIENCE_LIMITS, asSet, channel, channelList, tag } from './event/audience.js';
export * from './event/batch.js';
export * from './event/body.js';
export * from './event/envelope.js';
export * from './event/fields.js';
export * from './event/invalid-event.js';
export * from './event/json-changes.js';
export { jsonMembers } from './event/json-members.js';
export { Json, trimmed, whyNotJson } from './event/json.js';
export * from './event/own-events.js';
export * from './event/rejection.js';
export * from './event/shape.js';
export * from './event/versions.js';
export * from './ids.js';
export * from './kafka-security.js';
export * from './parse-json.js';
export * from './patterns.js';
export * from './plain-message.js';
export * from './settings.js';
export * from './source-log.js';
export {
  CONNECT_COUNTS,
  CONNECT_DECIMAL,
  VARIABLE_SCALE_DECIMAL,
  jsonSchemaDecoder,
} from './sources/connect-json.js';
export * from './sources/json-values.js';
export { keyText } from './sources/key-formats.js';
export * from './sources/read-record.js';
export * from './sources/read-request.js';
export {
  HeaderList,
  type Decode,
  type RecordHeader,
  type RecordHeaders,
  type SourceRecord,
} from './sources/record-view.js';
export * from './sources/source-of.js';
export * from './sources/source.js';
export * from './statistics.js';
export * from './time.js';
export * from './topic-plan.js';
export * from './topics.js';
export * from './version.js';
export * from './work/in-turns.js';
export * from './work/pacer.js';
export * from './work/steps.js';
export * from './work/turns.js';
