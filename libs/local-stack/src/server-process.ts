import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { open, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { recall } from './remember.js';

/** Kafka and Postgres have this among their arguments, to tell them from a process that reuses their process id. */
export const SERVER_MARK = 'hookline-local-stack';

const START_TIMEOUT_MS = 120_000;
const STOP_TIMEOUT_MS = 30_000;
const POLL_MS = 50;

// The server replaces the shell. A watcher stays behind in its process group, reading a pipe that closes
// when this process dies in any way, kill -9 included, and then signals the group.
const STOP_WITH_PARENT = `
exec 9<&0 </dev/null
( (read -r _ <&9; kill -s "$0" 0) & )
exec "$@" 9<&-`;

interface ServerCommand {
  name: string;
  /** Holds the server's log and process id. */
  directory: string;
  command: string;
  args: string[];
  /** What the server logs once it serves clients. */
  readyLine: string;
  signalWhenOrphaned: 'INT' | 'KILL';
  env?: Record<string, string>;
  user?: { uid: number; gid: number };
  /** An open file that the server inherits as descriptor 3. */
  descriptor?: number;
}

/** A server in a session of its own, so that Ctrl-C reaches only Hookline, which drains and then stops it. */
export class ServerProcess {
  private child?: ChildProcess;

  constructor(private readonly server: ServerCommand) {}

  get running(): boolean {
    const { child } = this;
    return child?.pid !== undefined && child.exitCode === null && child.signalCode === null;
  }

  async start(): Promise<void> {
    if (this.running) return;
    const { directory, command, args, signalWhenOrphaned, env, user, descriptor } = this.server;
    const logFile = join(directory, 'server.log');
    const log = await open(logFile, 'a');
    const logStart = (await log.stat()).size;
    try {
      const child = spawn('/bin/sh', ['-c', STOP_WITH_PARENT, signalWhenOrphaned, command, ...args], {
        ...user,
        cwd: '/',
        detached: true,
        // On macOS, Postgres refuses to start without a valid locale.
        env: { ...process.env, ...env, LC_ALL: process.platform === 'darwin' ? 'C' : 'C.UTF-8' },
        stdio: ['pipe', log.fd, log.fd, descriptor ?? 'ignore'],
      });
      this.child = child;
      await once(child, 'spawn');
      await writeFile(pidFile(directory), `${String(child.pid)}\n`);
      await this.untilReady(logFile, logStart);
    } catch (error) {
      await this.stop('SIGKILL');
      throw error;
    } finally {
      await log.close();
    }
  }

  /** Sends `signal`, and kills a server that has not exited after `timeoutMs`. */
  async stop(signal: NodeJS.Signals, timeoutMs = STOP_TIMEOUT_MS): Promise<void> {
    const child = this.child;
    if (!child || !this.running) return;
    const exited = once(child, 'exit');
    const deadline = setTimeout(() => child.kill('SIGKILL'), timeoutMs);
    child.kill(signal);
    await exited;
    clearTimeout(deadline);
    await rm(pidFile(this.server.directory), { force: true });
  }

  private async untilReady(logFile: string, logStart: number): Promise<void> {
    const deadline = Date.now() + START_TIMEOUT_MS;
    for (;;) {
      const { running } = this;
      const output = (await readFile(logFile)).toString('utf8', logStart);
      if (running && output.includes(this.server.readyLine)) return;
      if (!running || Date.now() > deadline) {
        const lastLines = output.trimEnd().split('\n').slice(-20).join('\n');
        throw new Error(`${this.server.name} did not start. The end of ${logFile}:\n${lastLines}`);
      }
      await sleep(POLL_MS);
    }
  }
}

/** Waits for a server whose parent was killed to finish shutting down. */
export async function untilPreviousServerExits(directory: string): Promise<void> {
  const pid = await recall(pidFile(directory));
  const deadline = Date.now() + STOP_TIMEOUT_MS;
  while (pid && (await commandLineOf(pid)).includes(SERVER_MARK)) {
    if (Date.now() > deadline) throw new Error(`${directory} is in use by process ${pid}. Stop it first.`);
    await sleep(POLL_MS);
  }
}

async function commandLineOf(pid: string): Promise<string> {
  // Small Linux images have no ps, and macOS has no /proc.
  if (existsSync('/proc/self')) return readFile(`/proc/${pid}/cmdline`, 'utf8').catch(() => '');
  return (await execa('ps', ['-ww', '-o', 'args=', '-p', pid], { reject: false })).stdout;
}

function pidFile(directory: string): string {
  return join(directory, 'server.pid');
}
