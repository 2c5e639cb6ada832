import { HooklineError, type OutageOptions } from '#sdk';
import { note } from '../terminal/output.js';
import { sentence } from '../terminal/words.js';
import { EXIT, Failure, type ExitCode } from './exit-code.js';

/** Says what went wrong, and sets the exit code that goes with it. */
export function reportFailure(error: unknown): void {
  const exitCode = exitCodeOf(error);
  const message = error instanceof Error ? error.message : String(error);
  const isAboutKey = error instanceof HooklineError && exitCode === EXIT.keyRefused;
  note(sentence(isAboutKey ? `Hookline refused the key: ${message}` : message));
  process.exitCode = exitCode;
}

/** Hookline turned down what one call carried, so a call with something else may still succeed. */
export function isRefusedInput(error: unknown): error is HooklineError {
  if (!(error instanceof HooklineError) || error.isUnreachable) return false;
  // A 403 that names a field is about that field, such as another tenant's name.
  return [400, 409, 413, 422].includes(error.status) || error.problem.errors !== undefined;
}

function exitCodeOf(error: unknown): ExitCode {
  if (error instanceof Failure) return error.exitCode;
  if (!(error instanceof HooklineError)) return EXIT.failed;
  if (error.isUnreachable) return EXIT.unreachable;
  if (error.status === 401 || error.status === 403) return EXIT.keyRefused;
  return error.status === 404 ? EXIT.notFound : EXIT.failed;
}

/** Tells the user when Hookline goes away and comes back. */
export function outageNotes(tell: (text: string) => void): OutageOptions {
  return {
    onOutage: ({ message }) => tell(`${sentence(message)} Waiting for it…`),
    onRecovery: () => tell('Hookline is back.'),
  };
}
