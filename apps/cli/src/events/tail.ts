import { dataOf } from '#core';
import { followEvents, type FedEvent } from '#sdk';
import type { Context } from '../client/connection.js';
import { outageNotes } from '../client/failures.js';
import { note, outputTaken, printLine, untilStopped } from '../terminal/output.js';
import { oneLine, shortTime } from '../terminal/words.js';
import { markedType } from './events.js';
import { subscriptionTo } from './subscription.js';

export async function tail(
  context: Context,
  { tenant, events }: { tenant?: string; events?: string[] },
): Promise<void> {
  const isWanted = events ? subscriptionTo(events) : (): boolean => true;
  const feed = followEvents(context.api, {
    tenant,
    signal: untilStopped(),
    onOpen: () => note('Waiting for events. Ctrl-C stops.'),
    ...outageNotes(note),
  });
  for await (const event of feed) {
    if (isWanted(event)) printLine(context, event, lineOf(event));
    await outputTaken();
  }
}

function lineOf(event: FedEvent): string {
  const data = oneLine(dataOf(Buffer.from(event.payload)).toString());
  return [shortTime(event.accepted_at), event.tenant, markedType(event), event.id, data].join('  ');
}
