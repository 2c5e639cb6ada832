import type { IncomingMessage } from 'node:http';
import { type Answer, Receiver } from '../../rig/receiver.js';
import type { Dice } from '../dice.js';
import type { Api } from '../installation/api.js';
import { flawIn } from '../ledger/inspect.js';
import type { Ledger } from '../ledger/ledger.js';
import { ENDPOINTS, EVENT_TYPE, type EndpointPlan } from './workload.js';

const SLOW_ANSWER_MS = { least: 20, spread: 130 };
const FLAKY_FAILS_ONE_IN = 20;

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

  async register(api: Api): Promise<void> {
    for (const plan of ENDPOINTS) {
      const { name, tenant, ordered, startsOnOwnTopic: dedicated_topic } = plan;
      const fields = { tenant, url: `${this.url}/${name}`, events: [EVENT_TYPE], ordered, dedicated_topic };
      const { data } = await api.call('POST', '/api/webhooks', JSON.stringify(fields));
      const { id, secret, topic } = data as Endpoint;
      this.registered.push({ ...plan, id, secret, topic });
    }
  }

  protected answer({ url = '', headers }: IncomingMessage, body: Buffer): Answer {
    const id = String(headers['webhook-id']);
    const endpoint = this.registered.find(({ name }) => url === `/${name}`);
    const entry = this.ledger.find(id);
    const delivery = entry?.deliveries.find((owed) => owed.endpoint.name === endpoint?.name);
    if (!endpoint || !entry || !delivery) {
      this.ledger.flaws.push(`${id} at ${url}: it was not published for that endpoint`);
      return { status: 200 };
    }
    const flaw = flawIn({ headers, body }, entry, endpoint.secret);
    if (flaw) this.ledger.flaws.push(`${id} at ${endpoint.name}: ${flaw}`);

    const attempt = `${id}/${endpoint.name}/${delivery.arrivals}`;
    const fails = endpoint.manner === 'flaky' && this.dice.below(attempt, FLAKY_FAILS_ONE_IN) === 0;
    this.ledger.noteArrival(entry, delivery, !fails);
    if (endpoint.manner !== 'slow') return { status: fails ? 500 : 200 };
    return { status: 200, afterMs: SLOW_ANSWER_MS.least + this.dice.below(attempt, SLOW_ANSWER_MS.spread) };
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
