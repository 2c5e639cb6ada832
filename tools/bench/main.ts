import { ExecaError } from 'execa';
import { startLocalStack, type LocalStack } from '#local-stack';
import { buildCommit } from '../rig/build-commit.js';
import { compare, formatComparisons } from './comparison.js';
import { hasFailed, runJob, runStudyJob, type Findings, type Identity, type ScenarioResult } from './job.js';
import { isShape } from './load/shapes.js';
import { parseOptions, type ChosenPart } from './options.js';
import {
  buildReport,
  formatReport,
  formatStudy,
  labelOf,
  verdictOn,
  type Run,
  type StudyRun,
} from './report.js';
import { WIRE, type Scenario } from './scenarios.js';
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

/** The checkout's own, if both are left out. */
interface Build {
  commit?: string;
  cli?: string;
}

function record(run: Run): void {
  runs.push(run);
  console.error(`${labelOf(run)}: ${run.perSecond} a second, ${verdictOn(run)}`);
}

async function runWire(): Promise<void> {
  const { plan, route } = WIRE;
  record({ scenario: 'wire', plan, ...(await runJob({ plan, route, settleMs: 0, deadlineMs }, signal)) });
}

function runScenario(
  { plan, route, settings, tls }: Scenario,
  { cli }: Build,
  stack: LocalStack,
): Promise<ScenarioResult> {
  const run = (identity?: Identity, trust?: Record<string, string>): Promise<ScenarioResult> =>
    withSource(isShape(route) ? route : 'envelope', (source) =>
      withService(stack, options, signal, {
        source,
        cli,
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
async function runScenarios(builds: Build[], stack: LocalStack): Promise<void> {
  await runWire();
  for (const [index, scenario] of options.scenarios.entries()) {
    if (index === Math.floor(options.scenarios.length / 2)) await runWire();
    for (let turn = 0; turn < options.turns; turn++) {
      // Neither build always has the servers as the other left them.
      for (const build of turn % 2 === 0 ? builds : builds.toReversed()) {
        const result = await runScenario(scenario, build, stack);
        record({ scenario: scenario.name, commit: build.commit, plan: scenario.plan, ...result });
      }
    }
  }
  await runWire();
}

async function runAll(folder: string): Promise<void> {
  const { against: commit } = options;
  const others = commit === undefined ? [] : [{ commit, cli: await buildCommit(commit, folder) }];
  await withLocalStack(async (stack) => {
    if (options.scenarios.length > 0) await runScenarios([{}, ...others], stack);
    for (const part of options.studyParts) await runStudyPart(part, stack);
  });
}

async function withLocalStack(work: (stack: LocalStack) => Promise<void>): Promise<void> {
  console.error('Starting Kafka and Postgres.');
  await withDirectory(async (directory) => {
    const stack = await startLocalStack({ directory, env: process.env, temporary: true });
    await work(stack).finally(() => stack.stop());
  });
}

try {
  if (options.scenarios.length + options.studyParts.length > 0) await withDirectory(runAll);
  while (options.wire && runs.length < 3) await runWire();
  const report = buildReport(runs);
  const comparisons = compare(runs);
  if (options.json) console.log(JSON.stringify({ ...report, comparisons, studies: studyRuns }));
  else console.log(runs.length > 0 ? formatReport(report) : `Measured on ${report.machine}.`);
  if (!options.json && comparisons.length > 0) console.log(formatComparisons(comparisons));
  process.exitCode = runs.some(hasFailed) || studyRuns.some(({ faults }) => faults.length > 0) ? 1 : 0;
} catch (error) {
  console.error(signal.aborted ? 'Interrupted.' : error);
  process.exitCode = 1;
}
