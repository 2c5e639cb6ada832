import type { Connection } from './connection.js';

/** What each command that calls the API is given, before its arguments and options. */
export interface Context extends Connection {
  json: boolean;
}
