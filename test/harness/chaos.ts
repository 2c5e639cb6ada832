import { fileURLToPath } from 'node:url';
import { rm } from 'node:fs/promises';
import { execa } from 'execa';
import type { Report } from '../../tools/chaos/report.js';
import { onCleanup } from './cleanup.js';

const CHAOS = fileURLToPath(new URL('../../dist/tools/chaos/main.js', import.meta.url));
/** Far more than a run needs, since each starts six processes on a machine that may be busy. */
export const TIMEOUT_MS = 300_000;

export async function chaos(...args: string[]): Promise<Report & { exitCode: number | undefined }> {
  const fixed = ['--json', '--seed=1', '--events=1500', '--recovery-limit=300'];
  const run = execa(
    process.execPath,
    [CHAOS, ...fixed, `--kafka=${process.env.TEST_KAFKA_BROKERS!}`, ...args],
    {
      reject: false,
      forceKillAfterDelay: false,
    },
  );
  onCleanup(async () => {
    run.kill();
    await run;
  });
  const { stdout, stderr, exitCode } = await run;
  if (!stdout) throw new Error(`The run gave no report:\n${stderr}`);
  const report = JSON.parse(stdout) as Report;
  // The logs of a run that was meant to fail are of no use.
  if (report.logs && args.some((arg) => arg.startsWith('--plant'))) {
    await rm(report.logs, { recursive: true });
  }
  return { ...report, exitCode };
}
