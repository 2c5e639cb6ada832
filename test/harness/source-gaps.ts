import { expect } from '@jest/globals';
import { eventually } from './eventually.js';
import type { Hookline } from './hookline.js';

interface SourceGap {
  id: string;
  topic: string;
  partition: number;
  cause: string;
  first_offset: number;
  last_offset: number | null;
  records: number | null;
  acknowledged_at: string | null;
}

/** The gaps of one topic, oldest first, once there are exactly this many. */
export function gapsOf({ api }: Hookline, topic: string, count: number): Promise<SourceGap[]> {
  return eventually(async () => {
    const gaps = (await api.pages<SourceGap>('/api/source-gaps', { topic })).flat();
    expect(gaps).toHaveLength(count);
    return gaps.reverse();
  });
}
