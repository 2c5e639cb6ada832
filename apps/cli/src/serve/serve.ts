import cluster, { type Worker } from 'node:cluster';
import { fileURLToPath } from 'node:url';
import type { SiblingMessage } from '#runtime';
import type { Role } from './roles.js';
import { HEAP_FLAGS, runService } from './service.js';
import { untilStopSignal } from './stop-signal.js';

export interface ServeOptions {
  roles: readonly Role[];
  processes: number;
}

export function serve({ roles, processes }: ServeOptions): Promise<void> {
  const stopSignal = untilStopSignal();
  if (processes > 1) return runProcessGroup({ roles, count: processes }, stopSignal);
  return runService({ roles }, { stopSignal });
}

export interface MemberOptions {
  roles: readonly Role[];
  number: number;
  count: number;
}

export type MemberMessage = SiblingMessage | { kind: 'failure'; reason: string };

/**
 * Runs `count` processes on one port until `stopSignal` resolves or any of them ends, then drains them all.
 * So the group fails as one process would, and whatever restarts that restarts this.
 */
async function runProcessGroup(
  { roles, count }: Omit<MemberOptions, 'number'>,
  stopSignal: Promise<void>,
): Promise<void> {
  const members = Array.from({ length: count }, (_, index) => fork({ roles, count, number: index + 1 }));
  let firstFailure: string | undefined;

  const endings = members.map(async (member, index) => {
    member.on('message', (message: MemberMessage) => {
      if (message.kind === 'failure') firstFailure ??= message.reason;
      // A send to a process that has ended is ignored. The asker times out.
      else members[message.to - 1]?.send(message, () => undefined);
    });
    // Errors such as a write to a process that has just ended are ignored, since its exit is reported below.
    member.on('error', () => undefined);
    const [code, signal] = await new Promise<[number | null, string | null]>((resolve) => {
      member.process.once('close', (...ending) => resolve(ending));
    });
    // A process dies of these signals only before it has set up its handlers, and so before it has begun any work.
    if (code === 0 || signal === 'SIGTERM' || signal === 'SIGINT') return;
    firstFailure ??= `Process ${index + 1} of ${count} ended with ${signal ?? `code ${String(code)}`}.`;
  });

  await Promise.race([stopSignal, ...endings]);
  for (const member of members) member.process.kill('SIGTERM');
  await Promise.all(endings);
  if (firstFailure !== undefined) throw new Error(firstFailure);
}

function fork(options: MemberOptions): Worker {
  cluster.setupPrimary({
    exec: fileURLToPath(new URL('group-member.js', import.meta.url)),
    args: [JSON.stringify(options)],
    execArgv: [...HEAP_FLAGS, ...process.execArgv],
    // JSON would turn a metric's NaN into null.
    serialization: 'advanced',
  });
  return cluster.fork();
}
