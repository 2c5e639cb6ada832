import { printable } from '../terminal/printable.js';
import type { Target } from './environment.js';
import type { Finding } from './finding.js';

export interface Report {
  ok: boolean;
  target: Target;
  checks: Finding[];
}

const MARKS = { ok: 'ok', skipped: 'skip', warning: 'WARN', failed: 'FAIL' };

export function formatReport({ target, checks }: Report): string {
  const width = Math.max(...checks.map(({ check }) => check.length));
  const row = (mark: string, check: string, text: string): string =>
    `${mark.padEnd(4)}  ${check.padEnd(width)}  ${printable(text)}`;
  const count = (wanted: Finding['status']): number =>
    checks.filter(({ status }) => status === wanted).length;
  return [
    ...(target === 'dev' ? ['Checking the `hookline dev` of this folder.', ''] : []),
    ...checks.flatMap((finding) => [
      row(MARKS[finding.status], finding.check, finding.detail),
      ...('fix' in finding ? [row('', '', `Fix: ${finding.fix}`)] : []),
    ]),
    '',
    `${count('ok')} passed, ${count('warning')} warned, ${count('failed')} failed, ${count('skipped')} skipped.`,
  ].join('\n');
}
