import type { Schemas } from '#sdk';
import { counted } from '../terminal/words.js';

type Job = Schemas['Job'];

/** The words for each kind of job. A replay only queues, and the receiver's answers come later. */
export const JOB_WORDS = {
  replay: { verb: 'replay', doing: 'Replaying', did: 'Queued', noun: 'dead letter' },
  discard: { verb: 'discard', doing: 'Discarding', did: 'Discarded', noun: 'dead letter' },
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
