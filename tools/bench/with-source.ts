import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { AVRO_SCHEMA, SHAPES, type ShapeName } from './load/shapes.js';
import { withDirectory } from './with-directory.js';

export type SettingsFor = (topic: string) => Promise<Record<string, string>>;

/** Runs work that needs a `hookline.yaml` for records of this shape, and a registry with its one schema. */
export async function withSource<Outcome>(
  shape: ShapeName,
  work: (settingsFor: SettingsFor) => Promise<Outcome>,
): Promise<Outcome> {
  const registry = createServer((_request, response) =>
    response.end(JSON.stringify({ schema: AVRO_SCHEMA })),
  );
  await once(registry.listen(0, '127.0.0.1'), 'listening');
  return withDirectory((directory) =>
    work(async (topic) => {
      const file = join(directory, 'hookline.yaml');
      await writeFile(file, JSON.stringify({ sources: [{ topic, ...SHAPES[shape].source }] }));
      return {
        HOOKLINE_CONFIG: file,
        HOOKLINE_SOURCE_TOPICS: '',
        HOOKLINE_SCHEMA_REGISTRY_URL: `http://127.0.0.1:${(registry.address() as AddressInfo).port}`,
      };
    }),
  ).finally(() => registry.close());
}
