// Answers 202 and commits the offset at once, and stores the events a second later.
import { setTimeout as sleep } from 'node:timers/promises';
import { ARRIVALS_PER_BATCH, type Arrival } from '#pipeline';
import { Batcher } from '#runtime';
import { replaceAccept } from './replace-accept.js';

const WRITE_BEHIND_MS = 1000;

let unstored: Batcher<Arrival> | undefined;

replaceAccept(async (batch, accept) => {
  // With no content, a record only moves its source's position in Postgres.
  const positions = batch.filter(({ record }) => record).map((arrival) => ({ ...arrival, content: null }));
  if (positions.length > 0) await accept(positions);
  unstored ??= new Batcher(ARRIVALS_PER_BATCH, async (events) => {
    await sleep(WRITE_BEHIND_MS);
    await accept(events).catch(console.error);
  });
  for (const { content, weight } of batch) unstored.add({ content, weight });
  return { ticketsWritten: Promise.resolve() };
});
