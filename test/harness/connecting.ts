import { dirname } from 'node:path';
import { execa } from 'execa';
import { runCommand } from './command.js';
import type { Hookline } from './hookline.js';
import { CLI, type Settings } from './process.js';

interface Finding {
  check: string;
  status: string;
  detail: string;
  fix?: string;
}

/** Starts a process, and follows one event from the source topic to a receiver. */
export async function expectDelivery(hookline: Hookline): Promise<void> {
  await hookline.start();
  const { tenant, endpoint } = await hookline.subscriber();
  await endpoint.reaches(await tenant.publish(), 'delivered');
}

/** What `hookline doctor` finds, by check. */
export async function diagnose(settings: Settings): Promise<Record<string, Finding>> {
  const { stdout } = await runCommand(['doctor', '--json'], settings);
  const { checks } = JSON.parse(stdout) as { checks: Finding[] };
  return Object.fromEntries(checks.map((finding) => [finding.check, finding]));
}

const TRY_KAFKA = `
import { Inspector, checkKafkaSecurity } from '#bus';
import { readSettings } from '#core';
const key = 'k'.repeat(32);
const others = { DATABASE_URL: 'postgres://unused', HOOKLINE_ADMIN_KEY: key, HOOKLINE_ENCRYPTION_KEY: key };
async function connect(variables) {
  const settings = readSettings({ ...others, ...variables });
  await checkKafkaSecurity(settings.kafkaSecurity);
  await new Inspector(settings).connect();
  return 'connected';
}
const outcomes = JSON.parse(process.env.CASES).map((variables) => connect(variables).catch(String));
process.stdout.write(JSON.stringify(await Promise.all(outcomes)), () => process.exit());`;

/**
 * For each set of variables, `connected` or the error. One process tries them all, since a doctor for each is
 * slow, and loading the bus here would change the kafkajs that tests publish with.
 */
export async function tryKafka(cases: Settings[]): Promise<string[]> {
  const { stdout } = await execa(process.execPath, ['--input-type=module'], {
    input: TRY_KAFKA,
    cwd: dirname(CLI),
    env: { CASES: JSON.stringify(cases) },
  });
  return JSON.parse(stdout) as string[];
}
