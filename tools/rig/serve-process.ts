import { createWriteStream } from 'node:fs';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';

export const CLI = fileURLToPath(new URL('../../apps/cli/src/main.js', import.meta.url));
const START_TIMEOUT_MS = 120_000;
const DRAIN_TIMEOUT_MS = 60_000;
const LOG_LINES_KEPT = 20;

export interface ServeProcess {
  pid: number;
  url: string;
  /** Its last log lines, to explain a failed run. */
  recentLog(): string;
  /** Drains it, and rejects unless it then exits cleanly. */
  stop(): Promise<void>;
  signal(name: 'SIGKILL' | 'SIGSTOP' | 'SIGCONT'): void;
  /** Gives its exit code, or the signal that ended it. */
  ended: Promise<string>;
}

interface ServeOptions {
  nodeFlags: string[];
  /** Gives up on the start. */
  signal: AbortSignal;
  /** Every role if left out. */
  role?: string;
  logFile?: string;
  /** Another build's `hookline` command. */
  cli?: string;
}

/** Starts `hookline serve` and waits until it is ready. */
export async function startServe(
  settings: Record<string, string>,
  { nodeFlags, signal, role, logFile, cli = CLI }: ServeOptions,
): Promise<ServeProcess> {
  signal.throwIfAborted();
  // Settings left in the shell would change the figures unseen.
  const inherited = Object.entries(process.env).filter(([name]) => !/^(HOOKLINE|KAFKA)_/.test(name));
  const serve = execa(process.execPath, [...nodeFlags, cli, 'serve', ...(role ? ['--roles', role] : [])], {
    env: { ...Object.fromEntries(inherited), HOOKLINE_DRAIN_DELAY: '0', ...settings },
    extendEnv: false,
    stdin: 'ignore',
    stderr: 'inherit',
    buffer: false,
    reject: false,
    forceKillAfterDelay: DRAIN_TIMEOUT_MS,
  });

  if (logFile) serve.stdout.pipe(createWriteStream(logFile));
  const ended = serve.then((result) => String(result.exitCode ?? result.signal));

  const lines: string[] = [];
  const recentLog = (): string => lines.join('\n');
  const ready = new Promise<string>((resolve) => {
    createInterface({ input: serve.stdout }).on('line', (line) => {
      if (lines.push(line) > LOG_LINES_KEPT) lines.shift();
      if (line.includes('"msg":"ready"')) resolve((JSON.parse(line) as { url: string }).url);
    });
  });

  const giveUp = (): void => void serve.kill();
  const startTimeout = setTimeout(giveUp, START_TIMEOUT_MS);
  signal.addEventListener('abort', giveUp);
  const url = await Promise.race([ready, serve.then(() => undefined)]);
  signal.removeEventListener('abort', giveUp);
  clearTimeout(startTimeout);
  if (url === undefined || serve.pid === undefined) {
    throw new Error(`hookline serve never became ready.\n${recentLog()}`);
  }

  return {
    pid: serve.pid,
    url,
    recentLog,
    async stop() {
      serve.kill();
      const end = await ended;
      if (end !== '0') throw new Error(`hookline serve ended with ${end}.\n${recentLog()}`);
    },
    signal: (name) => void serve.kill(name),
    ended,
  };
}
