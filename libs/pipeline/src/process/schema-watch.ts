import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable, type BeforeApplicationShutdown } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { SECOND } from '#core';
import { UnusableSchema, readSchemaState } from '#store';

const CHECK_INTERVAL_MS = 2 * SECOND;

/** Notices when a migration or a restore leaves this process with a schema that it cannot use. */
@Injectable()
export class SchemaWatch implements BeforeApplicationShutdown {
  private readonly stopping = new AbortController();

  constructor(private readonly db: EntityManager) {}

  /** Checks until shutdown. @throws UnusableSchema */
  async keep(): Promise<void> {
    const { signal } = this.stopping;
    while (await sleep(CHECK_INTERVAL_MS, true, { signal }).catch(() => false)) {
      // An outage, or a restore that is under way, is for readiness to report.
      const state = await readSchemaState(this.db).catch(() => undefined);
      if (state?.fit === 'too new' || state?.fit === 'too old') throw new UnusableSchema(state);
    }
  }

  beforeApplicationShutdown(): void {
    this.stopping.abort();
  }
}
