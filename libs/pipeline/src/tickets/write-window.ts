import { setTimeout as sleep } from 'node:timers/promises';

const LASTS_MS = 100;
const WRITES_AT_ONCE = 3;

/** Lets a few writes go at once, and holds a stream of them back so that they go together. */
export class WriteWindow {
  private writes = 0;
  private end: Promise<void> | undefined;

  /** Resolves when the write may go. */
  async join(): Promise<void> {
    this.end ??= sleep(LASTS_MS).then(() => {
      this.writes = 0;
      this.end = undefined;
    });
    if (++this.writes > WRITES_AT_ONCE) await this.end;
  }
}
