import { readPartialSettings } from '../settings/partial-settings.js';
import { chooseEnvironment } from './environment.js';
import { checkKafka } from './kafka-checks.js';
import { checkPostgres } from './postgres-checks.js';
import { formatReport, type Report } from './report.js';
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
