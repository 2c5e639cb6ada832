import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { stringify } from 'yaml';
import type { Hookline } from './hookline.js';
import { temporaryDirectory } from './servers.js';

/** Gives the next process a `hookline.yaml` with these sources. */
export async function useSources(hookline: Hookline, sources: object[]): Promise<void> {
  const file = join(await temporaryDirectory(), 'hookline.yaml');
  await writeFile(file, stringify({ sources }));
  hookline.settings.HOOKLINE_CONFIG = file;
}
