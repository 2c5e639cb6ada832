// The customers who are sent no request: they pull, or read a Kafka of their own.
import { Worker } from 'node:worker_threads';
import type { Api } from '../installation/api.js';
import { flawInSignature, owedOf } from '../ledger/inspect.js';
import type { Delivery, Ledger } from '../ledger/ledger.js';
import type { Endpoint } from './endpoints.js';
import type { ReadRecord, TopicsToRead } from './topic-reader.js';

const CONSUMERS_PER_ENDPOINT = 2;
const POLL = JSON.stringify({ limit: 100, wait: 2 });

interface Pulled {
  event_id: string;
  body: string;
  receipt: string;
}

/** Pulls and acknowledges until the API's client is stopped, and then rejects. */
export async function pull(endpoint: Endpoint, api: Api, ledger: Ledger): Promise<void> {
  const path = `/api/webhooks/${endpoint.id}`;
  // Hookline is right to offer one again if its acknowledgement came too late.
  const unconfirmed = new Set<Delivery>();

  async function consume(): Promise<void> {
    for (;;) {
      const pulled = (await api.call('POST', `${path}/pull`, POLL)).data as Pulled[];
      if (pulled.length === 0) continue;
      const owed = pulled.flatMap(
        ({ event_id, body }) => owedOf(ledger, endpoint, event_id, Buffer.from(body)) ?? [],
      );
      for (const { entry, delivery } of owed) {
        if (unconfirmed.has(delivery)) delivery.arrivals++;
        else ledger.noteArrival(entry, delivery, true);
        unconfirmed.add(delivery);
      }
      const receipts = pulled.map(({ receipt }) => receipt);
      const { data } = await api.call('POST', `${path}/ack`, JSON.stringify({ receipts }));
      if ((data as { acknowledged: number }).acknowledged < receipts.length) continue;
      for (const { delivery } of owed) unconfirmed.delete(delivery);
    }
  }

  await Promise.all(Array.from({ length: CONSUMERS_PER_ENDPOINT }, consume));
}

/** Reads each endpoint's topic, which has its name. Gives the thread that does so. */
export function readTopics(endpoints: Endpoint[], brokers: string[], ledger: Ledger): Worker {
  const workerData: TopicsToRead = { brokers, topics: endpoints.map(({ name }) => name) };
  const reader = new Worker(new URL('topic-reader.js', import.meta.url), { workerData });
  return reader.on('message', ({ topic, key, headers, text }: ReadRecord) => {
    const endpoint = endpoints.find(({ name }) => name === topic);
    const [id = '', body] = [headers['webhook-id'], Buffer.from(text)];
    const owed = endpoint && owedOf(ledger, endpoint, id, body);
    if (!owed) return;
    const flaw =
      key === owed.entry.key ? flawInSignature({ headers, body }, endpoint.secret) : 'its key is wrong';
    if (flaw) ledger.flaws.push(`${id} at ${topic}: ${flaw}`);
    ledger.noteArrival(owed.entry, owed.delivery, true);
  });
}
