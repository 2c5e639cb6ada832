import type { Schemas } from '#sdk';
import { counted, shortTime } from '../terminal/words.js';

type Job = Schemas['Job'];

/** The words for each kind of job. A replay only queues, and the receiver's answers come later. */
export const JOB_WORDS = {
  replay: { verb: 'replay', doing: 'Replaying', did: 'Queued', noun: 'dead letter' },
  discard: { verb: 'discard', doing: 'Discarding', did: 'Discarded', noun: 'dead letter' },
  restore: { verb: 'restore', doing: 'Restoring', did: 'Restored', noun: 'dead letter' },
  recover: { verb: 'send', doing: 'Recovering', did: 'Queued', noun: 'missed event' },
  erase: { verb: 'erase', doing: 'Erasing', did: 'Erased', noun: 'event' },
} satisfies Record<Job['kind'], object>;

/** Such as `replay 3 dead letters`. */
export function planOf({ kind, total }: Job): string {
  const { verb, noun } = JOB_WORDS[kind];
  return `${verb} ${counted(total, noun)}`;
}

/** Such as `Queued 2 of 3 dead letters.` */
export function progressOf(job: Job): string {
  if (job.dry_run) return `Would ${planOf(job)}.`;
  const { did, noun } = JOB_WORDS[job.kind];
  const share = job.done === job.total ? '' : `${job.done.toLocaleString('en')} of `;
  return `${did} ${share}${counted(job.total, noun)}.`;
}

/** What the totals leave out: the kinds that a recovery counted, and how a discard is undone. */
export function remarkOn({ id, counts, done, restorable_until }: Job): string | undefined {
  if (restorable_until && done > 0) {
    return `\`hookline jobs undo ${id}\` undoes it, until ${shortTime(restorable_until)}.`;
  }
  const kinds = Object.entries(counts ?? {}).filter(([, count]) => count > 0);
  return kinds.length > 0
    ? `By kind: ${kinds.map(([kind, count]) => `${count} ${kind}`).join(', ')}.`
    : undefined;
}
