import { runCommand } from './command.js';
import type { Settings } from './process.js';

export interface Finding {
  check: string;
  status: 'ok' | 'warning' | 'failed' | 'skipped';
  detail: string;
  fix?: string;
}

/** What `hookline doctor` finds, by check. */
export async function findingsFor(settings: Settings): Promise<Record<string, Finding>> {
  const { checks } = JSON.parse((await runCommand(['doctor', '--json'], settings)).stdout) as {
    checks: Finding[];
  };
  return Object.fromEntries(checks.map((finding) => [finding.check, finding]));
}
