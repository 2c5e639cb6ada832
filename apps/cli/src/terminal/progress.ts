import { clearLine, cursorTo } from 'node:readline';
import cliProgress, { type GenericFormatter, type SingleBar } from 'cli-progress';
import { EXIT } from '../client/exit-code.js';
import { note } from './output.js';

const SAVE_CURSOR = '\x1B7';

export interface Progress {
  /** Without a total, only the count is shown. */
  update: (done: number, total?: number) => void;
  /** A message that does not run into the bar. */
  note: (text: string) => void;
}

interface LongWork {
  label: string;
  /** Whether results go to standard output meanwhile, which on a terminal would run into the bar. */
  isPrinting?: boolean;
  /** The message to print on Ctrl-C, which says what state the work is left in. */
  ifInterrupted: () => string;
}

/** Runs work under a bar on standard error, which is drawn only on a terminal. */
export async function withProgress<Result>(
  { label, isPrinting, ifInterrupted }: LongWork,
  work: (progress: Progress) => Promise<Result>,
): Promise<Result> {
  const isDrawn = process.stderr.isTTY && !(isPrinting && process.stdout.isTTY);
  const bar = isDrawn ? startBar(label) : undefined;
  const stopBar = (): void => {
    // Stopping moves the cursor back to where the bar began, which is above any message since.
    bar?.once('stop', () => process.stderr.write(SAVE_CURSOR)).stop();
  };
  const interrupt = (): void => {
    stopBar();
    note(ifInterrupted());
    process.exit(EXIT.interrupted);
  };

  process.on('SIGINT', interrupt);
  try {
    return await work({
      update: (done, total = 0) => {
        bar?.setTotal(total);
        bar?.update(done);
      },
      note: (text) => {
        if (bar) {
          cursorTo(process.stderr, 0);
          clearLine(process.stderr, 0);
        }
        note(text);
      },
    });
  } finally {
    process.off('SIGINT', interrupt);
    stopBar();
  }
}

function startBar(label: string): SingleBar {
  const format: GenericFormatter = (options, { progress, value, total }) =>
    total > 0
      ? `${label} ${cliProgress.Format.BarFormat(progress, options)} ${value}/${total}`
      : `${label} ${value}`;
  const bar = new cliProgress.SingleBar(
    // The terminal's own wrapping is left on, so that nothing needs undoing if the process is killed.
    { stream: process.stderr, format, clearOnComplete: true, forceRedraw: true, linewrap: true },
    cliProgress.Presets.shades_classic,
  );
  bar.start(0, 0);
  return bar;
}
