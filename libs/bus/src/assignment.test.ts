import { expect, it } from '@jest/globals';
import fc from 'fast-check';
import { HeaderList } from '#core';
import { Assignment } from './assignment.js';
import type { KafkaRecord } from './feed.js';

const home = { topic: 'tickets', partition: 0 };
const callbacks = { rejoin: () => undefined, relocate: () => undefined };
const READ_AHEAD = 20;

const steps = fc.array(
  fc.oneof(
    // Transaction markers leave gaps between offsets and after a batch.
    fc.record({ gaps: fc.array(fc.nat(2), { minLength: 1, maxLength: 8 }), gapAfter: fc.nat(1) }),
    { weight: 4, arbitrary: fc.record({ finish: fc.nat() }) },
    fc.constant({ rejoin: true }),
  ),
  { maxLength: 150, size: 'max' },
);

it('commits up to the oldest unfinished record and no further, reads nothing twice, and never stalls', () => {
  fc.assert(
    fc.property(steps, (steps) => {
      const consumer = { isPaused: false, next: 0 };
      const assignment = new Assignment(
        {
          pause: () => (consumer.isPaused = true),
          resume: () => (consumer.isPaused = false),
          seek: ({ offset }) => (consumer.next = Number(offset)),
        },
        { records: READ_AHEAD, bytes: Infinity },
        callbacks,
      );
      const progress = assignment.replaceWith([home])[0]!;
      expect(consumer.isPaused).toBe(true);
      assignment.start(progress, { offset: 100 });
      const read: KafkaRecord[] = [];
      const unfinished = new Set<number>();
      let end = 100;

      for (const step of steps) {
        if ('gaps' in step && !consumer.isPaused) {
          expect(consumer.next).toBe(end);
          const records = step.gaps.map((gap) => ({
            ...home,
            offset: (end += gap + 1) - 1,
            timestamp: 0,
            key: null,
            headers: new HeaderList(),
            value: null,
            weight: 1,
          }));
          consumer.next = end += step.gapAfter;
          assignment.admit(progress, records, end);
          read.push(...records);
          for (const { offset } of records) unfinished.add(offset);
        } else if ('finish' in step && read.length > 0) {
          // This can pick one that is finished already.
          const record = read.slice(-40)[step.finish % Math.min(read.length, 40)]!;
          progress.finish(record);
          unfinished.delete(record.offset);
        } else if ('rejoin' in step) {
          consumer.next = 0;
          expect(assignment.replaceWith([home])).toEqual([]);
        }
        expect(progress.committable).toBe(Math.min(end, ...unfinished));
        if (unfinished.size >= READ_AHEAD) expect(consumer.isPaused).toBe(true);
        if (unfinished.size <= READ_AHEAD / 2) expect(consumer.isPaused).toBe(false);
      }
    }),
    { seed: 1 },
  );
});

it('admits and commits nothing more for a partition that was taken away', () => {
  const idle = () => undefined;
  const assignment = new Assignment(
    { pause: idle, resume: idle, seek: idle },
    { records: 1, bytes: 1 },
    callbacks,
  );
  const progress = assignment.replaceWith([home])[0]!;
  assignment.start(progress, { offset: 0 });

  assignment.replaceWith([]);

  expect(progress.revoked.aborted).toBe(true);
  expect(assignment.expecting({ ...home, offset: 0 })).toBeUndefined();
  expect(assignment.partitions).toEqual([]);
});
