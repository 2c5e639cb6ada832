import { ExecaError } from 'execa';
import { startLocalStack, type LocalStack } from '#local-stack';
import { hasFailed, runJob, runStudyJob, type Findings, type Identity, type ScenarioResult } from './job.js';
import { isShape } from './load/shapes.js';
import { parseOptions, type ChosenPart } from './options.js';
import { buildReport, formatReport, formatStudy, verdictOn, type Run, type StudyRun } from './report.js';
import { WIRE, type Plan, type Scenario } from './scenarios.js';
import { withDirectory } from './with-directory.js';
import { withIdentity } from './with-identity.js';
import { withService } from './with-service.js';
import { withSource } from './with-source.js';

const options = parseOptions(process.argv);
const { settleMs, deadlineMs, nodeFlags } = options;
const runs: Run[] = [];
const studyRuns: StudyRun[] = [];

// An interrupted run unwinds, so that it stops everything it started.
const interruption = new AbortController();
const { signal } = interruption;
for (const name of ['SIGINT', 'SIGTERM']) process.on(name, () => interruption.abort());

function record(scenario: string, plan: Plan, result: ScenarioResult): void {
  runs.push({ scenario, plan, ...result });
  console.error(`${scenario}: ${result.perSecond} a second, ${verdictOn(result)}`);
}

async function runWire(): Promise<void> {
  const { plan, route } = WIRE;
  record('wire', plan, await runJob({ plan, route, settleMs: 0, deadlineMs }, signal));
}

function runScenario({ plan, route, settings, tls }: Scenario, stack: LocalStack): Promise<ScenarioResult> {
  const run = (identity?: Identity, trust?: Record<string, string>): Promise<ScenarioResult> =>
    withSource(isShape(route) ? route : 'envelope', (source) =>
      withService(stack, options, signal, {
        source,
        settings: () => ({ ...settings, ...trust }),
        run: (service) => runJob({ plan, route, service, identity, settleMs, deadlineMs }, signal),
        hasFailed,
      }),
    );
  return tls ? withIdentity(run) : run();
}

/** A part that breaks down fails by itself, and the next still runs. */
function asFindings(error: unknown): Findings {
  signal.throwIfAborted();
  // A study's process has printed its own error.
  if (!(error instanceof ExecaError)) console.error(error);
  return { figures: {}, rows: {}, faults: ['it broke down with the error above'] };
}

async function runStudyPart(
  { study, part, title, plan, settings, roles }: ChosenPart,
  stack: LocalStack,
): Promise<void> {
  console.error(`${study}: ${title}`);
  const findings = await withService(stack, options, signal, {
    roles,
    settings: (defaults) => settings?.(plan, defaults) ?? {},
    run: (service, control) =>
      runStudyJob(
        { study, part, plan, route: 'envelope', service, nodeFlags, settleMs, deadlineMs },
        signal,
        control,
      ),
    hasFailed: ({ faults }) => faults.length > 0,
  }).catch(asFindings);
  const run = { study, title, plan, ...findings };
  studyRuns.push(run);
  // Print each result at once, since a study takes minutes and the next may fail.
  if (!options.json) console.log(formatStudy(run));
}

/** A machine's speed drifts, so wire runs before, amid and after the scenarios. */
async function runScenarios(stack: LocalStack): Promise<void> {
  await runWire();
  for (const [index, scenario] of options.scenarios.entries()) {
    if (index === Math.floor(options.scenarios.length / 2)) await runWire();
    record(scenario.name, scenario.plan, await runScenario(scenario, stack));
  }
  await runWire();
}

async function runAll(stack: LocalStack): Promise<void> {
  if (options.scenarios.length > 0) await runScenarios(stack);
  for (const part of options.studyParts) await runStudyPart(part, stack);
}

async function withLocalStack(work: (stack: LocalStack) => Promise<void>): Promise<void> {
  console.error('Starting Kafka and Postgres.');
  await withDirectory(async (directory) => {
    const stack = await startLocalStack({ directory, env: process.env, temporary: true });
    await work(stack).finally(() => stack.stop());
  });
}

try {
  if (options.scenarios.length + options.studyParts.length > 0) await withLocalStack(runAll);
  while (options.wire && runs.length < 3) await runWire();
  const report = buildReport(runs);
  if (options.json) console.log(JSON.stringify({ ...report, studies: studyRuns }));
  else console.log(runs.length > 0 ? formatReport(report) : `Measured on ${report.machine}.`);
  process.exitCode = runs.some(hasFailed) || studyRuns.some(({ faults }) => faults.length > 0) ? 1 : 0;
} catch (error) {
  console.error(signal.aborted ? 'Interrupted.' : error);
  process.exitCode = 1;
}
