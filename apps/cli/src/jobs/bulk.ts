import type { Schemas } from '#sdk';
import type { Context } from '../client/context.js';
import { confirm, type ConfirmOptions } from '../terminal/confirm.js';
import { printResult } from '../terminal/output.js';
import { JOB_WORDS, planOf, progressOf } from './describe.js';
import { requireDone, watchJob } from './watch.js';

export interface BulkOptions extends ConfirmOptions {
  dryRun?: boolean;
  wait: boolean;
  until?: string;
}

type Start = (terms: { dry_run: boolean; until?: string }) => Promise<{ data: Schemas['Job'] }>;

/** Counts, asks, starts the job and waits for it. */
export async function runInBulk(context: Context, options: BulkOptions, start: Start): Promise<void> {
  const count = await watchJob(context.api, (await start({ dry_run: true, until: options.until })).data);
  requireDone(count);
  if (count.total === 0) {
    const { noun, verb } = JOB_WORDS[count.kind];
    printResult(context, count, `There are no ${noun}s to ${verb}.`);
    return;
  }
  if (options.dryRun) {
    printResult(context, count, progressOf(count));
    return;
  }

  await confirm(options, `This will ${planOf(count)}. Go on?`);
  // The count's own end, so that the job takes nothing that came while the question was open.
  const { data: started } = await start({ dry_run: false, until: String(count.selection.until) });
  if (!options.wait) {
    const text = `Started ${started.id}, to ${planOf(count)}. Follow it with \`hookline jobs show ${started.id} --wait\`.`;
    printResult(context, started, text);
    return;
  }
  const job = await watchJob(context.api, started);
  printResult(context, job, progressOf(job));
  requireDone(job);
}
