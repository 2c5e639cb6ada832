import type { Secrets } from './secrets.js';

export interface ReceiverOptions {
  secret: Secrets;
  /** Told of whatever is answered with a 5xx. `console.error` unless given. */
  onError?: (error: unknown) => void;
}
