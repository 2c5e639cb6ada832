import { expect, it } from '@jest/globals';
import type { AssignedPartition, KafkaRecord } from '#bus';
import type { Arrival } from '#pipeline';
import { SourceIntake } from './source-intake.js';

const FLOOD = 5000;

it('lets a tenant overtake a flood in its partition, and passes only the records that are stored', async () => {
  const records = Array.from({ length: FLOOD + 1 }, (_, offset) => ({ offset }) as KafkaRecord);
  let onAllRead: () => void;
  const allRead = new Promise<void>((resolve) => (onAllRead = resolve));
  const reader = {
    isReadyFor: () => true,
    waitFor: () => Promise.resolve(),
    read({ offset }: KafkaRecord) {
      if (offset === FLOOD) onAllRead();
      return { tenant: offset < FLOOD ? 'flooding' : 'quiet', body: Buffer.alloc(0) };
    },
  };
  const stored: Arrival[] = [];
  const acceptor = {
    arrivalOf: (content: unknown) => ({ content, weight: 1 }),
    untilChecked: () => undefined,
    async accept(batch: Arrival[]) {
      await allRead;
      stored.push(...batch);
      return { ticketsWritten: Promise.resolve() };
    },
  };
  const tickets = { room: () => Promise.resolve() };
  const intake = new SourceIntake(
    {} as never,
    acceptor as never,
    reader as never,
    tickets as never,
    {} as never,
  );
  const partition = {
    revoked: new AbortController().signal,
    finish: () => undefined,
  } as unknown as AssignedPartition;

  intake.start(partition, 7);
  intake.take({ partition, records });
  await intake.untilStored(partition);

  const offsets = stored.map(({ record }) => record!.offset);
  expect(offsets.indexOf(FLOOD)).toBeLessThan(2000);
  expect(offsets.filter((offset) => offset < FLOOD)).toEqual([...Array(FLOOD).keys()]);
  expect(stored.map(({ version }) => version)).toEqual(records.map((_, index) => 8 + index));
  stored.forEach(({ passed }, index) => {
    if (!passed) return;
    expect(offsets.slice(0, index + 1).filter((offset) => offset <= passed.offset)).toHaveLength(
      passed.offset + 1,
    );
  });
  expect(stored.at(-1)?.passed).toBe(records.at(-1));
});
