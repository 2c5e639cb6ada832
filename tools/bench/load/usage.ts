import { readFileSync } from 'node:fs';
import { cpus } from 'node:os';
import pidusage from 'pidusage';

const SAMPLE_EVERY_MS = 250;

export interface Usage {
  machineCpuMs: number;
  machineIdleMs: number;
  /** That of the process that watches. */
  ownCpuMs: number;
  process: { cpuMs: number; peakMiB: number } | undefined;
}

/** Starts to watch the machine, and one process if given. The function returned stops and reports. */
export async function watchUsage(pid: number | undefined): Promise<() => Promise<Usage>> {
  const stopWatchingProcess = pid === undefined ? undefined : await watchProcess(pid);
  const [machineStart, ownStart] = [machineTimes(), process.cpuUsage()];
  return async () => {
    const [machine, { user, system }] = [machineTimes(), process.cpuUsage(ownStart)];
    return {
      machineCpuMs: machine.busyMs - machineStart.busyMs,
      machineIdleMs: machine.idleMs - machineStart.idleMs,
      ownCpuMs: (user + system) / 1000,
      process: await stopWatchingProcess?.(),
    };
  };
}

async function watchProcess(pid: number): Promise<() => Promise<Usage['process']>> {
  let peakBytes = 0;

  async function sampleCpuMs(): Promise<number> {
    const { ctime, memory } = await pidusage(pid);
    peakBytes = Math.max(peakBytes, memory);
    return ctime;
  }

  const startMs = await sampleCpuMs();
  // A sample fails once the process has died. That ends the run, rather than leaving it to the deadline.
  const sampling = setInterval(() => void sampleCpuMs(), SAMPLE_EVERY_MS);
  return async () => {
    clearInterval(sampling);
    return { cpuMs: (await sampleCpuMs()) - startMs, peakMiB: Math.round(peakBytes / 2 ** 20) };
  };
}

export async function residentMiB(pid: number): Promise<number> {
  return (await pidusage(pid)).memory / 2 ** 20;
}

/** The most that a process has ever had resident, which samples could miss. Only Linux tells. */
export function peakMiB(pid: number): number | null {
  if (process.platform !== 'linux') return null;
  const kibibytes = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1];
  return Math.round(Number(kibibytes) / 1024);
}

function machineTimes(): { busyMs: number; idleMs: number } {
  const cores = cpus().map(({ times }) => times);
  return {
    busyMs: cores.reduce((sum, { user, nice, sys, irq }) => sum + user + nice + sys + irq, 0),
    idleMs: cores.reduce((sum, { idle }) => sum + idle, 0),
  };
}
