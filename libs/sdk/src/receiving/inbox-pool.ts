export interface Queryable {
  query(text: string, values?: unknown[]): Promise<{ rows: unknown[] }>;
}

/** As much of pg's `PoolClient` as the inbox uses. */
export interface InboxClient extends Queryable {
  release(destroy?: boolean): void;
  on(event: 'error', listener: (error: Error) => void): unknown;
  off(event: 'error', listener: (error: Error) => void): unknown;
}

/** As much of pg's `Pool` as the inbox uses. */
export interface InboxPool<Client extends InboxClient> extends Queryable {
  connect(): Promise<Client>;
  /** Never called. TypeScript pairs overloads from the last, and needs this one to infer pg's client. */
  connect(...unused: never[]): unknown;
}
