import { MINUTE } from '#core';
import { socketFailure } from './results.js';

/** A busy connection would otherwise never notice that its host has moved. */
export const LONGEST_CONNECTION_MS = 5 * MINUTE;

export interface Connection {
  /** Whether it may be given more work. */
  readonly isUsable: boolean;
  /** Closes it once the work that it has is done. */
  retire(): void;
}

/** A connection that overlapping calls share. It is opened on first use, and again once it is no longer usable. */
export class SharedConnection<Kind extends Connection> {
  private opening: Promise<Kind> | undefined;
  private current: Kind | undefined;
  private isClosed = false;

  constructor(private readonly open: () => Promise<Kind>) {}

  /** @throws SendFailure */
  async get(): Promise<Kind> {
    // A call that has timed out can still be running, and nothing would close what it opened.
    if (this.isClosed) throw socketFailure(null);
    if (this.current?.isUsable) return this.current;
    this.current?.retire();
    this.current = undefined;
    this.opening ??= this.open()
      .then((connection) => (this.current = connection))
      .finally(() => (this.opening = undefined));
    return this.opening;
  }

  close(): void {
    this.isClosed = true;
    this.current?.retire();
    // Shutting down does not wait for a silent broker.
    this.opening?.then(
      (connection) => connection.retire(),
      () => undefined,
    );
  }
}
