import type { IncomingMessage } from 'node:http';
import { type Answer, Receiver } from '../../rig/receiver.js';
import type { Dice } from '../dice.js';
import type { Api } from '../installation/api.js';
import { eventsInBatch, flawInRequest, owedOf } from '../ledger/inspect.js';
import type { Ledger } from '../ledger/ledger.js';
import { ENDPOINTS, EVENT_TYPE, type EndpointPlan } from './workload.js';

const SLOW_ANSWER_MS = { least: 20, spread: 130 };
const FLAKY_FAILS_ONE_IN = 20;
const ACK_TIMEOUT_SECONDS = 3;

export interface Endpoint extends EndpointPlan {
  id: string;
  secret: string;
  topic: string;
}

/** Checks each request, writes it in the ledger, and answers in its endpoint's manner. */
export class Endpoints extends Receiver {
  readonly registered: Endpoint[] = [];

  constructor(
    private readonly ledger: Ledger,
    private readonly dice: Dice,
  ) {
    super();
  }

  async register(api: Api, customersBrokers: string[]): Promise<void> {
    for (const plan of ENDPOINTS) {
      const { name, kind, tenant, ordered, startsOnOwnTopic: dedicated_topic } = plan;
      const url = `${this.url}/${name}`;
      const ofKind = {
        url: { url },
        batched: { url, batch: { max_events: 20, max_wait: 0.1 } },
        pull: { destination: { type: 'pull' }, timeout: ACK_TIMEOUT_SECONDS },
        kafka: { destination: { type: 'kafka', brokers: customersBrokers, topic: name, tls: false } },
      };
      const fields = { ...ofKind[kind], tenant, events: [EVENT_TYPE], ordered, dedicated_topic };
      const { data } = await api.call('POST', '/api/webhooks', JSON.stringify(fields));
      const { id, secret, topic } = data as Endpoint;
      this.registered.push({ ...plan, id, secret, topic });
    }
  }

  protected answer({ url = '', headers }: IncomingMessage, body: Buffer): Answer {
    const { ledger, dice } = this;
    const id = String(headers['webhook-id']);
    const endpoint = this.registered.find(({ name }) => url === `/${name}`);
    const flaw = endpoint ? flawInRequest({ headers, body }, endpoint.secret) : 'there is no such endpoint';
    if (flaw) ledger.flaws.push(`${id} at ${url}: ${flaw}`);
    if (!endpoint) return { status: 200 };
    const events = endpoint.kind === 'batched' ? eventsInBatch(body) : [{ id, body }];
    const owed = events.flatMap((event) => owedOf(ledger, endpoint, event.id, event.body) ?? []);

    const attempt = `${id}/${endpoint.name}/${owed[0]?.delivery.arrivals}`;
    const fails = endpoint.manner === 'flaky' && dice.below(attempt, FLAKY_FAILS_ONE_IN) === 0;
    for (const { entry, delivery } of owed) ledger.noteArrival(entry, delivery, !fails);
    // A 422 has a batch split. It would kill an event that came alone.
    if (fails) return { status: events.length > 1 && dice.below(`${attempt}/split`, 2) === 0 ? 422 : 500 };
    if (endpoint.manner !== 'slow') return { status: 200 };
    return { status: 200, afterMs: SLOW_ANSWER_MS.least + dice.below(attempt, SLOW_ANSWER_MS.spread) };
  }
}

/** Moves it from its own topic to the shared one, or back. */
export async function move(api: Api, endpoint: Endpoint): Promise<void> {
  const change = { dedicated_topic: endpoint.topic.endsWith('.shared') };
  const { data } = await api.call('PATCH', `/api/webhooks/${endpoint.id}`, JSON.stringify(change));
  const { topic } = data as Endpoint;
  if (topic === endpoint.topic) throw new Error(`${endpoint.name} stayed on ${topic}`);
  endpoint.topic = topic;
}
