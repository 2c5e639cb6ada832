import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { getSystemErrorMap } from 'node:util';
import { UsageError } from '../client/exit-code.js';

export const STANDARD_INPUT = '-';

/** The bytes of a file, or of standard input. */
export async function* chunksOf(path: string): AsyncGenerator<Buffer, void> {
  try {
    yield* (path === STANDARD_INPUT ? process.stdin : createReadStream(path)) as AsyncIterable<Buffer>;
  } catch (error) {
    const { errno = 0, message } = error as NodeJS.ErrnoException;
    throw new UsageError(`Cannot read ${path}: ${getSystemErrorMap().get(errno)?.[1] ?? message}.`);
  }
}

/** Unlike a pipe, a file can be read twice. */
export async function isFile(path: string): Promise<boolean> {
  return path !== STANDARD_INPUT && (await stat(path).catch(() => undefined))?.isFile() === true;
}

/** An option's own text, or with `@path` that of a file, as curl has it. */
export async function bytesOfOption(text: string): Promise<Buffer> {
  return text.startsWith('@') ? buffer(chunksOf(text.slice(1))) : Buffer.from(text);
}

/** Like `bytesOfOption`, but as text. Gives `stored` if the option is left out. */
export async function textOr(
  option: string | undefined,
  stored: string | null | undefined,
): Promise<string | null> {
  return option === undefined ? (stored ?? null) : (await bytesOfOption(option)).toString();
}
