import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { Settings } from '#core';
import { Log } from '#runtime';
import { buildKeyIndex, keyIndexState } from '#store';

/** Indexes the keys of a history that was too long to index during the upgrade. */
@Injectable()
export class KeyIndexer implements OnModuleDestroy {
  private readonly stopping = new AbortController();

  constructor(
    private readonly db: EntityManager,
    private readonly settings: Settings,
    private readonly log: Log,
  ) {}

  async buildIfNeeded(): Promise<void> {
    const state = await keyIndexState(this.db);
    const { signal } = this.stopping;
    if (state === 'ready' || state === 'building' || signal.aborted) return;
    this.log.info('indexing the keys of earlier events; until that is done, a search by key is slow');
    await buildKeyIndex(this.settings.databaseUrl, state, signal);
  }

  /** This comes before the scheduler waits for its tasks, and a build can take many minutes. */
  onModuleDestroy(): void {
    this.stopping.abort();
  }
}
