export { AdminClient, type AdminClientOptions } from './admin-client.js';
export { followEvents, type FedEvent, type FollowOptions } from './follow-events.js';
export { HooklineError } from './hookline-error.js';
export type { AnswerOf, BodyOf, QueryOf, Schemas } from './operations.js';
export type { OutageOptions } from './outlast.js';
export { isFinished, waitForJob, type WaitOptions } from './wait-for-job.js';
