import type { Secrets } from './secrets.js';

export interface ReceiverOptions {
  secret: Secrets;
  /** Told of whatever is answered with a 5xx, and of a handler's error in a batch. `console.error` unless given. */
  onError?: (error: unknown) => void;
}
