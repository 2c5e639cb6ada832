// Keeps the chart in step with Hookline. It needs no Helm; the long tests beside it do.
import { realpathSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { Ajv } from 'ajv';
import { parse } from 'yaml';
import { MAX_TIMEOUT_MS } from '#core';
import { SERVER_SECRETS } from '../../apps/cli/src/settings/secret-files.js';
import { inCheckout, codeBlocks, textOf } from '../harness/manual.js';

const CHART = 'deploy/helm/hookline';

const schema = JSON.parse(textOf(`${CHART}/values.schema.json`)) as {
  properties: Record<'settings' | 'secrets', { properties: object }>;
};
const defaults = parse(textOf(`${CHART}/values.yaml`)) as { shutdown: { drainSeconds: number } };
const validate = new Ajv({ allErrors: true, strictTypes: false }).compile(schema);

function problemsWith(values: unknown): unknown[] {
  validate(values);
  return (validate.errors ?? []).filter(({ keyword }) => keyword !== 'required');
}

test("the schema accepts the defaults and the guide's examples, and rejects a misspelt name", () => {
  const examples = codeBlocks('docs/kubernetes.md', 'yaml').map((block) => parse(block) as unknown);
  expect([defaults, ...examples].flatMap(problemsWith)).toEqual([]);
  expect(problemsWith({ settings: { HOOKLINE_RETENSION: '7d' } })).toHaveLength(1);
  expect(problemsWith({ ingres: {} })).toHaveLength(1);
});

test('values.schema.json has every setting, and every secret that can be a file', () => {
  const variables = ['settings', 'access-settings', 'kafka-security']
    .flatMap((file) => textOf(`libs/core/src/${file}.ts`).match(/(?<=^ +)[A-Z][A-Z_]+(?=: )/gm) ?? [])
    .filter((name) => name !== 'PORT' && !name.startsWith('OTEL_'));
  const { settings, secrets } = schema.properties;
  expect(new Set(Object.keys(settings.properties))).toEqual(new Set([...variables, 'HOOKLINE_CONFIG']));
  expect(new Set(Object.keys(secrets.properties))).toEqual(
    new Set([...SERVER_SECRETS, ...variables.filter((name) => name.endsWith('_FILE'))]),
  );
});

test('a pod may drain for longer than Hookline ever does', () => {
  expect(defaults.shutdown.drainSeconds).toBeGreaterThan(MAX_TIMEOUT_MS / 1000 + 10);
});

test.each(['alerts.yml', 'dashboard.json'])("the chart's %s is the one in monitoring/", (file) => {
  expect(realpathSync(inCheckout(`${CHART}/files/${file}`))).toBe(
    realpathSync(inCheckout(`monitoring/${file}`)),
  );
});
