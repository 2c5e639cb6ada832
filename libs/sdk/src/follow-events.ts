import type { AdminClient } from './admin-client.js';
import type { AnswerOf } from './operations.js';
import { outlast, type OutageOptions } from './outlast.js';
import { pause } from './pause.js';

const POLL_INTERVAL_MS = 300;
const PAGE_SIZE = 250;

type Feed = AnswerOf<'get', '/api/event-feed'>;
export type FedEvent = Feed['data'][number];

export interface FollowOptions extends OutageOptions {
  tenant?: string;
  /** Called once the feed is open. No event accepted after this is missed. */
  onOpen?: () => void;
}

/** Events from now on, oldest first, until the signal is aborted. After an outage it goes on where it was. */
export async function* followEvents(
  client: AdminClient,
  options: FollowOptions = {},
): AsyncGenerator<FedEvent, void> {
  const { tenant, signal, onOpen } = options;
  const read = (cursor?: string): Promise<Feed> =>
    client.get('/api/event-feed', { query: { tenant, cursor, limit: PAGE_SIZE }, signal });
  try {
    // The first call is not repeated, so that a wrong address shows at once.
    let feed = await read();
    onOpen?.();
    for (;;) {
      if (feed.data.length < PAGE_SIZE) await pause(POLL_INTERVAL_MS, signal);
      const cursor = feed.next_cursor;
      feed = await outlast(() => read(cursor), options);
      yield* feed.data;
    }
  } catch (error) {
    if (!signal?.aborted) throw error;
  }
}
