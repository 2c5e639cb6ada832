import type { Message } from 'kafkajs';
import { RETRY_PARTITIONS, Topics, encodeTicket } from '#core';
import type { Cohort } from '../load/cohort.js';
import { connectProducer } from '../load/targets.js';
import type { Rig } from './rig.js';
import { SEEDED_SERIAL, seedRows } from './seed-rows.js';

const TICKETS_PER_SEND = 4000;

export interface Retries {
  count: number;
  step: string;
  /** In epoch milliseconds. */
  firstDue: number;
  everyMs: number;
}

/** Leaves what failed attempts would: rows, and tickets in a tier. The ledger counts delays from the due times. */
export async function seedRetries(
  rig: Rig,
  cohort: Cohort,
  { count, step, firstDue, everyMs }: Retries,
): Promise<void> {
  const range = cohort.reserve(count);
  const retry = { stepsUsed: rig.settings.retrySchedule.indexOf(step) + 1, firstDue, everyMs };
  const { firstSeq, endpoints, bytes } = await seedRows(rig, cohort, { range, at: Date.now(), retry });

  const topic = new Topics(rig.settings.prefix).retry(step);
  const producer = await connectProducer(rig.job.service);
  const messages: Message[] = [];
  for (let index = 0; index < count; index++) {
    const due = firstDue + Math.floor(index * everyMs);
    const sequence = range.from + index;
    cohort.ledger.notePublished({ from: sequence, to: sequence + 1 }, due - performance.timeOrigin);
    const endpoint = endpoints[index % endpoints.length] ?? 0;
    const value = encodeTicket({ endpoint, event: firstSeq + index, serial: SEEDED_SERIAL, bytes, due });
    messages.push({ partition: index % RETRY_PARTITIONS, value });
    if (messages.length === TICKETS_PER_SEND || index === count - 1) {
      await producer.send({ topic, messages: messages.splice(0) });
    }
  }
  await producer.disconnect();
}
