import { writeFile } from 'node:fs/promises';
import { UsageError } from '../client/exit-code.js';
import { note, print } from './output.js';

/** Only what goes to a terminal is escaped, since an escape would change a document. */
export async function writeDocument(text: string, file: string | undefined): Promise<void> {
  if (file === undefined) {
    if (process.stdout.isTTY) print(text.trimEnd());
    else process.stdout.write(text);
    return;
  }
  await writeFile(file, text).catch((error: unknown) => {
    throw new UsageError(`Cannot write ${file}: ${(error as Error).message}.`);
  });
  note(`Wrote ${file}.`);
}
