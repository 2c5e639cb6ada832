// The index of events by key. A short key is indexed as it is, which costs no hash and keeps keys that were made
// one after another on the same page. A long one could be too large for an index.
import type { EntityManager } from 'typeorm';
import { buildIndex, indexState, type IndexDefinition, type IndexState } from '../sql/concurrent-index.js';

/** SQL for what the index holds of a key. */
export function indexedKey(key: string): string {
  return `(CASE WHEN length(${key}) <= 64 THEN ${key} ELSE sha256(${key}) END)`;
}

/** An upgrade leaves a long history without it. */
const INDEX: IndexDefinition = {
  name: 'lasting_events_by_key',
  table: 'lasting_events',
  on: `(${indexedKey('key')}, seq) WHERE key IS NOT NULL`,
};

export function keyIndexState(db: EntityManager): Promise<IndexState> {
  return indexState(db, INDEX);
}

export function buildKeyIndex(
  databaseUrl: string,
  state: 'broken' | 'missing',
  signal: AbortSignal,
): Promise<void> {
  return buildIndex(databaseUrl, INDEX, state, signal);
}
