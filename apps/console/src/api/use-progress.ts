import type { QueryOf } from '@hookline/sdk';
import { useEffect, useRef } from 'react';
import { useRead } from './queries.js';

const EVERY_MS = 1500;

/**
 * Calls `onProgress` when these deliveries move on. Each read of a payload is an entry in the audit log, so a
 * screen that shows one watches this list, which has none, and reads the payload again only then.
 */
export function useProgress(query: QueryOf<'/api/deliveries'>, onProgress: () => unknown): void {
  const { data } = useRead('/api/deliveries', { query }, { everyMs: EVERY_MS });
  const last = useRef(data);
  useEffect(() => {
    if (last.current && data !== last.current) onProgress();
    last.current = data;
  }, [data, onProgress]);
}
