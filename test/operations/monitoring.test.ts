import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { execa } from 'execa';
import { parse } from 'yaml';
import { pathOf } from '#local-stack';
import { startHookline, temporaryDirectory } from '../harness/index.js';

interface Rules {
  groups: { rules: { alert: string; expr: string }[] }[];
}

interface RuleTests {
  tests: { alert_rule_test?: { alertname: string; exp_alerts: unknown[] }[] }[];
}

interface Dashboard {
  panels: { targets?: { expr: string }[] }[];
  templating: { list: { type: string; query: string }[] };
}

const read = (path: string) => readFile(path, 'utf8');

const rules = (parse(await read('monitoring/alerts.yml')) as Rules).groups.flatMap((group) => group.rules);
const dashboard = JSON.parse(await read('monitoring/dashboard.json')) as Dashboard;
const panelQueries = dashboard.panels
  .flatMap(({ targets = [] }) => targets)
  .map(({ expr }) => expr.replaceAll('$__rate_interval', '5m'));
const guide = await read('docs/monitoring.md');

async function promtool(...args: string[]): Promise<string> {
  return (await execa(await pathOf('promtool'), args)).stdout;
}

/** The metrics that a query names, with the values that it asks of their labels. */
function selectorsIn(query: string): { metric: string; labels: string[] }[] {
  const bare = query.replace(/\b(by|on) \([^)]*\)|\[[^\]]*]|\b(and|or|unless)\b/g, ' ');
  return [...bare.matchAll(/\b([a-z_]\w*)\b(?!\s*\()(\{[^}]*})?/gi)].map(([, metric, matchers = '']) => ({
    metric: metric!,
    labels: [...matchers.matchAll(/(\w+)=~?"([^"]*)"/g)]
      .filter(([, label]) => label !== 'job')
      .flatMap(([, label, values]) => values!.split('|').map((value) => `${label!}="${value}"`)),
  }));
}

describe('the alert rules', () => {
  test('pass their promtool tests', async () => {
    expect(await promtool('test', 'rules', 'monitoring/alerts.test.yml')).toContain('SUCCESS');
  });

  test('each fire in one of those tests, stay quiet in another, and are explained', async () => {
    const { tests } = parse(await read('monitoring/alerts.test.yml')) as RuleTests;
    const cases = tests.flatMap(({ alert_rule_test = [] }) => alert_rule_test);
    const covered = (fires: boolean) =>
      new Set(
        cases.filter(({ exp_alerts }) => exp_alerts.length > 0 === fires).map(({ alertname }) => alertname),
      );

    const alerts = new Set(rules.map(({ alert }) => alert));
    expect(covered(true)).toEqual(alerts);
    expect(covered(false)).toEqual(alerts);
    expect([...alerts].filter((alert) => !guide.includes(`\`${alert}\``))).toEqual([]);
  });
});

test("the dashboard's queries are valid PromQL", async () => {
  const file = join(await temporaryDirectory(), 'panels.yml');
  const records = panelQueries.map((expr, index) => ({ record: `query_${index}`, expr }));
  await writeFile(file, JSON.stringify({ groups: [{ name: 'panels', rules: records }] }));

  expect(await promtool('check', 'rules', file)).toContain(`SUCCESS: ${panelQueries.length} rules found`);
});

test('the rules and the dashboard name only what Hookline serves, and the guide lists all of it', async () => {
  const hookline = await startHookline();
  const page = await (await fetch(`${hookline.processes[0]!.url}/metrics`)).text();
  const samples = page.split('\n').map((line) => ({ name: line.split(/[{ ]/)[0], line }));
  const variableQueries = dashboard.templating.list
    .filter(({ type }) => type === 'query')
    .map(({ query }) => query.replace(/, job\)$/, ')'));

  for (const query of [...rules.map(({ expr }) => expr), ...panelQueries, ...variableQueries]) {
    const selectors = selectorsIn(query);
    expect(selectors).not.toEqual([]);
    const unserved = selectors.filter(({ metric, labels }) => {
      const isServed = (label: string) =>
        samples.some(({ name, line }) => name === metric && line.includes(label));
      return metric !== 'up' && !['', ...labels].every(isServed);
    });
    expect({ query, unserved }).toEqual({ query, unserved: [] });
  }
  const served = page.match(/(?<=^# TYPE )hookline_\w+/gm)!;
  expect(served.filter((metric) => !guide.includes(`\`${metric}\``))).toEqual([]);
});
