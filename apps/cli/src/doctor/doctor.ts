import { readPartialSettings } from '../settings/partial-settings.js';
import { printable } from '../terminal/words.js';
import { chooseEnvironment, type Target } from './environment.js';
import type { Finding } from './finding.js';
import { checkKafka } from './kafka-checks.js';
import { checkPostgres } from './postgres-checks.js';
import { checkSettings } from './settings-checks.js';

/** Checks an installation without changing it, and exits with 1 if a check fails. */
export async function doctor({ json }: { json?: boolean }): Promise<never> {
  const { target, variables } = await chooseEnvironment();
  const settings = readPartialSettings(variables);
  const checks = (
    await Promise.all([checkSettings(settings), checkPostgres(settings), checkKafka(settings)])
  ).flat();
  const report: Report = { ok: checks.every(({ status }) => status !== 'failed'), target, checks };

  const text = json ? JSON.stringify(report, null, 2) : formatReport(report);
  await new Promise((resolve) => process.stdout.write(`${text}\n`, resolve));
  // A client that is still trying to reach a server would keep the process alive.
  process.exit(report.ok ? 0 : 1);
}

interface Report {
  ok: boolean;
  target: Target;
  checks: Finding[];
}

const MARKS = { ok: 'ok', skipped: 'skip', warning: 'WARN', failed: 'FAIL' };

function formatReport({ target, checks }: Report): string {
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
