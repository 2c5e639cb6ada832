import { expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { startHookline } from '../harness/index.js';
import { textOf } from '../harness/manual.js';
import { dashboard, panelQueries, rules } from '../harness/monitoring.js';

interface RuleTests {
  tests: { alert_rule_test?: { alertname: string; exp_alerts: unknown[] }[] }[];
}

const guide = textOf('docs/monitoring.md');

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

test('each alert fires in one promtool test, stays quiet in another, and is explained', () => {
  const { tests } = parse(textOf('monitoring/alerts.test.yml')) as RuleTests;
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
