import type { CommanderError } from 'commander';

export const EXIT = {
  done: 0,
  failed: 1,
  usage: 2,
  notFound: 3,
  keyRefused: 4,
  unreachable: 5,
  /** What a shell reports for Ctrl-C. */
  interrupted: 130,
} as const;
export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

/** Throw one to end a command with this message and exit code. */
export class Failure extends Error {
  constructor(
    message: string,
    readonly exitCode: ExitCode = EXIT.failed,
  ) {
    super(message);
  }
}

export class UsageError extends Failure {
  constructor(message: string) {
    super(message, EXIT.usage);
  }
}

/** Commander has printed its help or its complaint by now, and would exit with 1 for the latter. */
export function exitAfterUsage({ exitCode }: CommanderError): never {
  process.exit(exitCode === 0 ? EXIT.done : EXIT.usage);
}
