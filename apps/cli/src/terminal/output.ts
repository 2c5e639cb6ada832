import { untilStopSignal } from '../serve/stop-signal.js';
import { printable } from './words.js';

const closing = new AbortController();

/**
 * Aborted once nobody reads standard output, as after `| head`. A command that only prints stops then, and
 * one that changes things finishes its work.
 */
export const outputClosed: AbortSignal = closing.signal;

process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE' && error.code !== 'ECONNRESET') throw error;
  closing.abort();
});
process.stderr.on('error', () => undefined);

/** A command's result, on standard output. */
export function print(text: string): void {
  if (!outputClosed.aborted) process.stdout.write(`${printable(text)}\n`);
}

/** Anything but the result, on standard error. */
export function note(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}

/** Escaping keeps JSON valid: the characters that `printable` escapes occur only inside JSON strings. */
export function printResult({ json }: { json: boolean }, result: unknown, forPeople: string): void {
  print(json ? JSON.stringify(result, null, 2) : forPeople);
}

/** One of a stream of results, which for scripts are JSON Lines. */
export function printLine({ json }: { json: boolean }, result: unknown, forPeople: string): void {
  print(json ? JSON.stringify(result) : forPeople);
}

/** Waits for a slow reader, so that output does not pile up in memory. */
export function outputTaken(): Promise<void> {
  if (outputClosed.aborted) return Promise.resolve();
  return new Promise((resolve) => process.stdout.write('', () => resolve()));
}

/** Prints a message for people. With --json it goes to standard error, so that standard output stays JSON. */
export function announce({ json }: { json: boolean }, text: string): void {
  (json ? note : print)(text);
}

/** For a command that runs until it is told to stop: aborted by Ctrl-C, SIGTERM or a closed pipe. */
export function untilStopped(): AbortSignal {
  const stopping = new AbortController();
  const stop = (): void => stopping.abort();
  void untilStopSignal().then(stop);
  outputClosed.addEventListener('abort', stop);
  return stopping.signal;
}
