// The thread that a `ScriptWorker` starts. It imports little, since a delivery waits for it to start.
import { getPriority, setPriority } from 'node:os';
import { parentPort, workerData } from 'node:worker_threads';
import { Interpreter, type TextInput, type Verdict } from './interpreter.js';

/** The tenants in a batch share this time equally. Each gets at least one run. */
const BATCH_MS = 10;

export interface ThreadOptions {
  /** If given, a run that needs more steps is `costly`. If not, the thread gives way to the process's others. */
  trialSteps?: number;
}

export interface Batch {
  scripts: string[];
  /** `script` is an index, since many runs have the same one. */
  runs: { script: number; tenant: string; input?: TextInput }[];
}

/** A run that its tenant had no time left for has no verdict. */
export type Verdicts = (Verdict | undefined)[];

const { trialSteps } = workerData as ThreadOptions;
const interpreter = await Interpreter.start();
// Only on Linux does a thread have a priority of its own.
if (trialSteps === undefined && process.platform === 'linux') setPriority(Math.min(getPriority() + 10, 19));

function verdictsOn({ scripts, runs }: Batch): Verdicts {
  const spent = new Map(runs.map(({ tenant }) => [tenant, 0]));
  return runs.map(({ script, tenant, input }) => {
    const before = spent.get(tenant) ?? 0;
    if (before >= BATCH_MS / spent.size) return undefined;
    const start = performance.now();
    const verdict = interpreter.run(scripts[script] ?? '', input, trialSteps);
    spent.set(tenant, before + performance.now() - start);
    return verdict;
  });
}

parentPort?.on('message', (batch: Batch) => parentPort?.postMessage(verdictsOn(batch)));
