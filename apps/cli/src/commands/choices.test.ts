import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { Command, type Option } from 'commander';
import { registerClientCommands } from './index.js';

const optionsOf = ({ options, commands }: Command): Option[] => [...options, ...commands.flatMap(optionsOf)];

test("an option that filters a list offers all of the API's values", () => {
  const program = new Command();
  registerClientCommands(program);
  const inApi = new Set<string>();
  JSON.parse(
    readFileSync('docs/openapi.json', 'utf8'),
    (_, value: { in?: string; schema?: { enum?: string[] } } | null) => {
      const values = value?.in === 'query' && value.schema?.enum?.toSorted().join();
      if (values) inApi.add(values);
      return value;
    },
  );

  const filters = optionsOf(program).filter(
    ({ description, argChoices }) => argChoices && description.startsWith('only'),
  );

  expect(filters.map((option) => option.name())).toContain('reason');
  for (const option of filters) {
    expect(inApi).toContain(option.argChoices!.toSorted().join());
  }
});
