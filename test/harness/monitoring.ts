import { parse } from 'yaml';
import { textOf } from './manual.js';

interface Rules {
  groups: { rules: { alert: string; expr: string }[] }[];
}

interface Dashboard {
  panels: { targets?: { expr: string }[] }[];
  templating: { list: { type: string; query: string }[] };
}

export const rules = (parse(textOf('monitoring/alerts.yml')) as Rules).groups.flatMap((group) => group.rules);
export const dashboard = JSON.parse(textOf('monitoring/dashboard.json')) as Dashboard;
export const panelQueries = dashboard.panels
  .flatMap(({ targets = [] }) => targets)
  .map(({ expr }) => expr.replaceAll('$__rate_interval', '5m'));
