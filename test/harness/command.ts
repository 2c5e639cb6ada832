import { execa } from 'execa';
import { CLI, type Settings } from './process.js';

interface CommandResult {
  exitCode: number | undefined;
  stdout: string;
  stderr: string;
}

/** Runs `hookline` to its end, with these variables and no other. */
export function runCommand(args: string[], env: Settings): Promise<CommandResult> {
  return execa(process.execPath, [CLI, ...args], { env, extendEnv: false, reject: false, timeout: 60_000 });
}
