import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { execa } from 'execa';
import { pathOf } from '#local-stack';
import { temporaryDirectory } from '../harness/index.js';
import { panelQueries } from '../harness/monitoring.js';

async function promtool(...args: string[]): Promise<string> {
  return (await execa(await pathOf('promtool'), args)).stdout;
}

test('the alert rules pass their promtool tests', async () => {
  expect(await promtool('test', 'rules', 'monitoring/alerts.test.yml')).toContain('SUCCESS');
});

test("the dashboard's queries are valid PromQL", async () => {
  const file = join(await temporaryDirectory(), 'panels.yml');
  const records = panelQueries.map((expr, index) => ({ record: `query_${index}`, expr }));
  await writeFile(file, JSON.stringify({ groups: [{ name: 'panels', rules: records }] }));

  expect(await promtool('check', 'rules', file)).toContain(`SUCCESS: ${panelQueries.length} rules found`);
});
