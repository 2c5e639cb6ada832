import { destination, pino, type LogFn } from 'pino';

/** One line of JSON for each entry. A class, so that Nest can inject it. */
export abstract class Log {
  abstract readonly debug: LogFn;
  abstract readonly info: LogFn;
  abstract readonly warn: LogFn;
  abstract readonly error: LogFn;
  abstract isLevelEnabled(level: string): boolean;
}

const MAX_UNWRITTEN_BYTES = 16 * 1024 * 1024;

/** A pipe keeps a write of this size whole, so that the lines of several processes do not mix. */
const ATOMIC_WRITE_BYTES = 4096;

export function createLog(level: string, { sharesOutput = false } = {}): Log {
  // Waiting for a slow reader would let one endpoint's failures delay the others, so lines queue and are then dropped.
  const output = destination({
    dest: 1,
    sync: false,
    maxLength: MAX_UNWRITTEN_BYTES,
    ...(sharesOutput && { maxWrite: ATOMIC_WRITE_BYTES }),
  });
  process.once('exit', () => output.flushSync());
  return pino(
    { level, timestamp: pino.stdTimeFunctions.isoTime, formatters: { level: (label) => ({ level: label }) } },
    output,
  );
}

/** What to log of an error. The object itself can hold a query's parameters, and so payloads and secrets. */
export function reasonOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  // Node and kafkajs both gather causes under `errors`, and say little or nothing in the message.
  const { errors = [] } = error as { errors?: unknown[] };
  return [...new Set([error.message, ...errors.map(reasonOf)])].filter(Boolean).join(': ');
}
