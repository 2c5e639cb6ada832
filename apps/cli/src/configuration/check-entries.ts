import type { Tree } from '#core';
import type { AdminClient, Schemas } from '#sdk';
import type { Kind } from './entries.js';

const MOST_PER_CALL = { entries: 200, bytes: 512 * 1024 };

export interface Draft {
  kind: Kind;
  id?: string;
  fields: Tree;
}

/** Has Hookline check the drafts, in as many calls as it takes. The results are in the drafts' order. */
export async function checkEntries(
  api: AdminClient,
  drafts: Draft[],
  newTypes: string[],
): Promise<Schemas['ConfigurationCheck']> {
  const results: Schemas['CheckedEntry'][] = [];
  let entries: Draft[] = [];
  let bytes = 0;
  const send = async (): Promise<Schemas['ConfigurationCheck']> => {
    const { data } = await api.post('/api/configuration/check', { body: { entries, new_types: newTypes } });
    results.push(...data.entries);
    [entries, bytes] = [[], 0];
    return data;
  };
  for (const draft of drafts) {
    const size = Buffer.byteLength(JSON.stringify(draft));
    if (entries.length === MOST_PER_CALL.entries || bytes + size > MOST_PER_CALL.bytes) await send();
    entries.push(draft);
    bytes += size;
  }
  return { ...(await send()), entries: results };
}
