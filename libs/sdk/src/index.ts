export { AdminClient, newIdempotencyKey, type AdminClientOptions } from './admin-client.js';
export { followEvents, type FedEvent, type FollowOptions } from './follow-events.js';
export { HooklineError } from './hookline-error.js';
export type {
  AnswerOf,
  BodyOf,
  CallOptions,
  InputOf,
  ItemOf,
  ListPath,
  Method,
  Page,
  PathFor,
  QueryOf,
  Schemas,
} from './operations.js';
export type { OutageOptions } from './outlast.js';
export { pullEvents, type PulledEvent, type PullOptions } from './pull-events.js';
export { isFinished, waitForJob, type WaitOptions } from './wait-for-job.js';
export {
  InvalidEventError,
  type Refusal,
  RefusedEventsError,
  UnconfirmedEventsError,
} from './publishing/errors.js';
export type { AnyEvents, EncodedEvent, EventDefaults, EventFields, EventOf } from './publishing/event.js';
export { exactJson } from './publishing/exact-json.js';
export { HttpPublisher, type HttpPublisherOptions } from './publishing/http.js';
export { Publisher, type PublisherOptions } from './publishing/publisher.js';
