// A new screen gets the console's guarantees by using its shared parts. These fail for one that goes round them.
import { readFileSync, readdirSync } from 'node:fs';
import { expect, test } from '@jest/globals';

interface Schema {
  $ref?: string;
  properties?: Partial<Record<string, Schema>>;
}

interface Operation {
  responses: Record<string, { content?: Partial<Record<string, { schema: Schema }>> }>;
}

const sources = readdirSync('apps/console/src', { recursive: true, encoding: 'utf8' })
  .filter((file) => /(?<!\.test)\.tsx?$/.test(file))
  .toSorted()
  .map((file) => ({ file, text: readFileSync(`apps/console/src/${file}`, 'utf8') }));

const filesWith = (pattern: RegExp, lacking?: RegExp) =>
  sources.filter(({ text }) => pattern.test(text) && !lacking?.test(text)).map(({ file }) => file);

const { paths, components } = JSON.parse(readFileSync('docs/openapi.json', 'utf8')) as {
  paths: Record<string, { post?: Operation }>;
  components: { schemas: Record<string, Schema> };
};

const resolved = (schema?: Schema) => components.schemas[schema?.$ref?.split('/').at(-1) ?? ''] ?? schema;

function routesThatAnswer(isWanted: (data: Schema) => boolean): string[] {
  return Object.keys(paths).filter((path) =>
    Object.values(paths[path]!.post?.responses ?? {}).some(({ content }) => {
      const data = resolved(resolved(content?.['application/json']?.schema)?.properties?.data);
      return data && isWanted(data);
    }),
  );
}

const anyOf = (routes: string[]) => `'(${routes.join('|').replace(/[{}]/g, '\\$&')})'`;

test('every change goes through useChange and the client that repeats it safely', () => {
  // Signing in and out store nothing that could be repeated, and the reference only reads.
  expect(filesWith(/\buseMutation\(/)).toEqual(['api/queries.ts', 'session/sign-in.tsx']);
  expect(filesWith(/\bfetch\(|new AdminClient\(/)).toEqual([
    'screens/reference/reference.tsx',
    'session/staff-sign-in.ts',
  ]);
});

test('every edit goes through useEdit, but for the switches that set a state outright', () => {
  expect(filesWith(/\.(patch|put)\(/, /^(?=[^]*\buseEdit\()(?=[^]*\bifMatch\b)/)).toEqual([
    'parts/notice.tsx',
    'screens/endpoints/condition.tsx',
  ]);
});

test('every call that answers with a secret goes through useNewSecret', () => {
  const routes = routesThatAnswer(({ properties }) => Boolean(properties?.secret ?? properties?.key));
  const makesSecret = new RegExp(`\\.post\\(\\s*${anyOf(routes)}`);

  expect(routes).toEqual(expect.arrayContaining(['/api/keys', '/api/webhooks/{id}/secret/stage']));
  expect(filesWith(makesSecret)).toContain('screens/endpoints/rotation.tsx');
  expect(filesWith(makesSecret, /\buseNewSecret\(/)).toEqual([]);
});

test('all bulk work is counted first, in a BulkDialog', () => {
  const routes = routesThatAnswer((data) => data === components.schemas.Job);
  // Stopping or undoing a job chooses no rows.
  const startsJob = new RegExp(anyOf(routes.filter((route) => !route.startsWith('/api/jobs/'))));

  expect(filesWith(startsJob)).toContain('screens/dead-letters/order-dialog.tsx');
  expect(filesWith(startsJob, /\buseCount\([^]*<BulkDialog\b/)).toEqual([]);
});

test('no screen has a time field of its own', () => {
  expect(filesWith(/["']datetime-local["']|type="(date|time)"/)).toEqual(['parts/time-field.tsx']);
});
