import { readdirSync, readFileSync } from 'node:fs';
import { execa } from 'execa';

/** Linux counts CPU time in hundredths of a second. */
const MICROSECONDS_PER_TICK = 10_000;
const LOOPBACK = /^(localhost|127\.[\d.]+|\[::1\])$/;

interface Stat {
  parent: number;
  ownTicks: number;
  /** Those of its children that have exited. */
  reapedTicks: number;
}

/** The process of this program that listens at the URL. Undefined if it is elsewhere, or `ss` cannot show it. */
export async function findServer(program: string, url: string): Promise<number | undefined> {
  const { hostname, port } = new URL(url);
  if (!LOOPBACK.test(hostname)) return undefined;
  const { stdout, failed } = await execa('ss', ['-Hltnp', `sport = :${port || 5432}`], { reject: false });
  const pid = failed ? undefined : new RegExp(`"${program}",pid=(\\d+)`).exec(stdout)?.[1];
  return pid === undefined ? undefined : Number(pid);
}

/** The CPU time so far of a process and its children, both running and exited. */
export function familyCpuUs(pid: number): number {
  for (;;) {
    const before = statOf(pid);
    const children = readdirSync('/proc')
      .filter((name) => /^\d+$/.test(name))
      .flatMap((name) => statOf(Number(name)) ?? [])
      .filter(({ parent }) => parent === pid);
    const after = statOf(pid);
    if (!before || !after) throw new Error(`The server with process id ${pid} has gone.`);
    // A child that exited meanwhile may have been counted twice.
    if (before.reapedTicks !== after.reapedTicks) continue;
    const ticks = [after, ...children].reduce((sum, stat) => sum + stat.ownTicks + stat.reapedTicks, 0);
    return ticks * MICROSECONDS_PER_TICK;
  }
}

/** Undefined once the process has gone. */
function statOf(pid: number): Stat | undefined {
  try {
    const text = readFileSync(`/proc/${pid}/stat`, 'utf8');
    // The fields are numbered as in proc(5). The second is a name, which may hold spaces.
    const fields = text.slice(text.lastIndexOf(')') + 2).split(' ');
    const field = (number: number): number => Number(fields[number - 3]);
    return { parent: field(4), ownTicks: field(14) + field(15), reapedTicks: field(16) + field(17) };
  } catch {
    return undefined;
  }
}
