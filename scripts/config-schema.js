// Writes the JSON Schema of hookline.yaml into the docs. A test fails when it is stale.
import { writeFile } from 'node:fs/promises';
import { prepare } from './prepare.js';

await prepare();

const { configJsonSchema } = await import('#core');
await writeFile('docs/hookline.schema.json', `${JSON.stringify(configJsonSchema(), null, 2)}\n`);
