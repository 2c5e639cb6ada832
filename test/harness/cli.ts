import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from '@jest/globals';
import { onCleanup } from './cleanup.js';
import { eventually } from './eventually.js';
import type { Hookline } from './hookline.js';
import { CLI, type Settings } from './process.js';

interface Ending {
  code: number | null;
  stdout: string;
  stderr: string;
}

/** One `hookline` command that is still running. */
export class CliProcess {
  stdout = '';
  stderr = '';
  readonly ended: Promise<Ending>;

  constructor(readonly child: ChildProcessWithoutNullStreams) {
    child.stdout.setEncoding('utf8').on('data', (text: string) => (this.stdout += text));
    child.stderr.setEncoding('utf8').on('data', (text: string) => (this.stderr += text));
    // A command that exits without reading its input is judged by its exit code.
    child.stdin.on('error', () => undefined);
    this.ended = new Promise((resolve) => {
      child.once('close', (code) => resolve({ code, stdout: this.stdout, stderr: this.stderr }));
    });
    onCleanup(() => child.kill('SIGKILL'));
  }

  /** Waits until it has written this, on either stream. */
  says(text: string): Promise<void> {
    return eventually(() => expect(this.stdout + this.stderr).toContain(text));
  }

  interrupt(): Promise<Ending> {
    this.child.kill('SIGINT');
    return this.ended;
  }
}

/** The `hookline` command, in an empty folder and with no settings but these. */
export class Cli {
  constructor(
    readonly folder: string,
    private readonly settings: Settings,
    private readonly program = CLI,
  ) {}

  with(settings: Settings): Cli {
    return new Cli(this.folder, { ...this.settings, ...settings }, this.program);
  }

  start(...args: string[]): CliProcess {
    return this.spawn(process.execPath, [this.program, ...args]);
  }

  /** Under util-linux's `script`, which gives it a terminal. All its output arrives as `stdout`. */
  startOnTerminal(...args: string[]): CliProcess {
    const line = [process.execPath, this.program, ...args].map((word) => `'${word}'`).join(' ');
    return this.spawn('script', ['--quiet', '--return', '--command', `exec ${line}`, '/dev/null']);
  }

  /** A shell script, in the same folder and with the same settings. */
  startScript(script: string): CliProcess {
    return this.spawn('bash', ['-c', script]);
  }

  run(...args: string[]): Promise<Ending> {
    return this.pipe('', ...args);
  }

  pipe(input: string, ...args: string[]): Promise<Ending> {
    const { child, ended } = this.start(...args);
    child.stdin.end(input);
    return ended;
  }

  /** The output of a command that must succeed. */
  async text(...args: string[]): Promise<string> {
    const { code, stdout, stderr } = await this.run(...args);
    if (code !== 0) throw new Error(`hookline ${args.join(' ')} exited with ${String(code)}:\n${stderr}`);
    return stdout;
  }

  async json<Result>(...args: string[]): Promise<Result> {
    return JSON.parse(await this.text(...args, '--json')) as Result;
  }

  private spawn(command: string, args: string[]): CliProcess {
    const env = { PATH: process.env.PATH, ...this.settings };
    return new CliProcess(spawn(command, args, { cwd: this.folder, env }));
  }
}

/** A `Cli` with the admin key, for this installation's first process. */
export async function cliFor(hookline: Hookline): Promise<Cli> {
  const folder = await mkdtemp(join(tmpdir(), 'hookline-cli-'));
  onCleanup(() => rm(folder, { recursive: true }));
  return new Cli(folder, { HOOKLINE_URL: hookline.processes[0]!.url, HOOKLINE_API_KEY: hookline.adminKey });
}

export function jsonLines(text: string): unknown[] {
  return text
    .trimEnd()
    .split('\n')
    .map((line): unknown => JSON.parse(line));
}
