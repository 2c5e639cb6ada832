import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';

const { paths, components } = JSON.parse(readFileSync('docs/openapi.json', 'utf8')) as {
  paths: Record<string, Record<string, { operationId: string }>>;
  components: { schemas: Record<string, object> };
};

test('each operation has an id of its own in operation-ids.ts', () => {
  const ids = Object.values(paths).flatMap((path) =>
    Object.values(path).map(({ operationId }) => operationId),
  );
  expect(ids.filter((id) => !/^[a-z]+([A-Z][a-z]+)+$/.test(id))).toEqual([]);
  expect(new Set(ids).size).toBe(ids.length);
});

test('each object has a short name of its own, or else needs one in schema-names.ts', () => {
  expect(JSON.stringify(paths)).not.toContain('"properties"');
  expect(Object.keys(components.schemas).filter((name) => /\d$/.test(name) || name.length > 32)).toEqual([]);
});

test('an enum that may be null lists null', () => {
  const nullable: unknown[][] = [];
  JSON.stringify(components, (_, value: { nullable?: boolean; enum?: unknown[] } | null) => {
    if (value?.nullable === true && value.enum) nullable.push(value.enum);
    return value;
  });
  expect(nullable.length).toBeGreaterThan(0);
  expect(nullable.filter((values) => !values.includes(null))).toEqual([]);
});
