import { type ChildProcess, spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import type { Readiness } from './contract.js';
import { eventually } from './eventually.js';

export type Role = 'ingest' | 'delivery' | 'retry' | 'api';
export const ROLES: readonly Role[] = ['ingest', 'delivery', 'retry', 'api'];

/** Environment variables. `undefined` leaves one unset. */
export type Settings = Record<string, string | undefined>;

export const CLI = fileURLToPath(new URL('../../dist/apps/cli/src/main.js', import.meta.url));
/** These processes live for seconds, so optimising their code costs more than it saves. */
const SHORT_LIVED = ['--no-opt', '--min-semi-space-size=32'];
const LINES_SHOWN = 40;

/** One `hookline serve`. */
export class HooklineProcess {
  readonly log: string[] = [];
  private readonly child: ChildProcess;
  private readonly exited: Promise<void>;
  private readyAt: string | undefined;
  private exit: number | string | undefined;
  private signalled = false;

  constructor(
    settings: Settings,
    readonly roles: readonly Role[],
    options: string[] = [],
    program = CLI,
  ) {
    const args = roles === ROLES ? [] : ['--roles', roles.join(',')];
    // Nothing else is inherited, so that the developer's own settings can't reach a test.
    const child = spawn(process.execPath, [...SHORT_LIVED, program, 'serve', ...args, ...options], {
      env: { PATH: process.env.PATH, ...settings },
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    for (const input of [child.stdout, child.stderr]) {
      createInterface({ input }).on('line', (line) => this.record(line));
    }
    this.child = child;
    this.exited = new Promise((resolve) => {
      child.once('close', (code, signal) => {
        this.exit = code ?? String(signal);
        resolve();
      });
    });
  }

  get running(): boolean {
    return this.exit === undefined;
  }

  /** Ready, and not told to stop. */
  get serving(): boolean {
    return this.running && this.readyAt !== undefined && !this.signalled;
  }

  get crashed(): boolean {
    return !this.running && !this.signalled;
  }

  get url(): string {
    if (!this.readyAt) throw new Error(`Not ready: ${this.describe()}`);
    return this.readyAt;
  }

  async ready(): Promise<void> {
    await eventually(() => this.url).catch(() => {
      throw new Error(`Never became ready: ${this.describe()}`);
    });
  }

  async readiness(): Promise<Readiness & { httpStatus: number }> {
    const response = await fetch(`${this.url}/health/ready`);
    return { ...((await response.json()) as Readiness), httpStatus: response.status };
  }

  /** Sends SIGTERM, and fails unless the process then exits cleanly. */
  async stop(): Promise<void> {
    await this.signal('SIGTERM');
    if (this.exit !== 0) throw new Error(`Did not stop cleanly: ${this.describe()}`);
  }

  kill(): Promise<void> {
    return this.signal('SIGKILL');
  }

  /** Keeps it from running while `change` happens. */
  async frozenDuring(change: () => Promise<unknown>): Promise<void> {
    this.child.kill('SIGSTOP');
    await change().finally(() => this.child.kill('SIGCONT'));
  }

  /** Waits for it to end by itself, and gives its exit code or signal. */
  async ended(): Promise<number | string | undefined> {
    this.signalled = true;
    await this.exited;
    return this.exit;
  }

  describe(): string {
    const state = this.exit === undefined ? 'running' : `ended with ${this.exit}`;
    const title = `hookline ${this.roles.join(',')} (pid ${String(this.child.pid)}, ${state})`;
    return [title, ...this.log.slice(-LINES_SHOWN).map((line) => line.slice(0, 1000))].join('\n');
  }

  private signal(signal: NodeJS.Signals): Promise<void> {
    if (this.running) {
      this.signalled = true;
      this.child.kill(signal);
    }
    return this.exited;
  }

  private record(line: string): void {
    this.log.push(line);
    if (line.includes('"msg":"ready"')) this.readyAt = (JSON.parse(line) as { url: string }).url;
  }
}
