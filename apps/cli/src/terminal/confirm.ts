import { createInterface } from 'node:readline';
import { Failure } from '../client/exit-code.js';
import { printable } from './words.js';

export interface ConfirmOptions {
  yes?: boolean;
}

/** Asks a person at a terminal, and ends the command unless they agree. A script is not asked. */
export async function confirm({ yes }: ConfirmOptions, question: string): Promise<void> {
  if (yes || !process.stdin.isTTY) return;
  process.stderr.write(`${printable(question)} [y/N] `);
  // Without line editing, Ctrl-C stays a signal.
  const lines = createInterface({ input: process.stdin, terminal: false });
  const answer = await new Promise<string>((resolve) => {
    lines.once('line', resolve).once('close', () => resolve(''));
  });
  lines.close();
  if (!/^y(es)?$/i.test(answer.trim())) throw new Failure('Nothing was changed.');
}
