import { createHmac } from 'node:crypto';
import { Kafka, logLevel, Partitioners, type Producer } from 'kafkajs';
import { Pool } from 'undici';
import type { Job, Service } from '../job.js';
import { Api, HTTP_CALLS_AT_ONCE } from './api.js';
import { EVENT_TYPE, type BenchEvent } from './events.js';
import { throughOutbox } from './outbox.js';
import { SHAPES, type ShapeName } from './shapes.js';

const IN_BATCHES = { eventsPerCall: 100, callsAtOnce: 2 };

/** What is being measured, driven only through its public interface. */
export interface Target {
  /** In a flood: the most events in one `publish`, and how many calls are made at once. */
  eventsPerCall: number;
  callsAtOnce: number;
  /** Gives the endpoint's id. `fields` are the API's. */
  addEndpoint(tenant: string, url: string, fields?: object): Promise<string> | string;
  publish(events: BenchEvent[]): Promise<unknown>;
}

export async function connectTarget({ route, service }: Job): Promise<Target> {
  if (route === 'wire') return wire();
  if (!service) throw new Error(`The ${route} route needs a running service.`);
  if (route === 'http') return overHttp(service);
  if (route === 'outbox') return { ...overHttp(service), ...(await throughOutbox(service)) };
  return route === 'http-batch' ? inHttpBatches(service) : overKafka(service, route);
}

/** The limit for any sender: sign and POST straight to the receiver, storing nothing. */
function wire(): Target {
  const pathsByTenant = new Map<string, string[]>();
  let pool: Pool;

  async function post(path: string, body: string): Promise<void> {
    const signature = createHmac('sha256', path).update(body).digest('hex');
    const response = await pool.request({ method: 'POST', path, headers: { signature }, body });
    await response.body.dump();
  }

  return {
    eventsPerCall: 1,
    callsAtOnce: HTTP_CALLS_AT_ONCE,
    addEndpoint(tenant, url) {
      const { origin, pathname } = new URL(url);
      if (pathsByTenant.size === 0) pool = new Pool(origin);
      pathsByTenant.set(tenant, [...(pathsByTenant.get(tenant) ?? []), pathname]);
      return pathname;
    },
    async publish(events) {
      for (const { tenant, type, data } of events) {
        const body = JSON.stringify({ type, data });
        await Promise.all((pathsByTenant.get(tenant) ?? []).map((path) => post(path, body)));
      }
    },
  };
}

function overHttp(service: Service): Target {
  const api = new Api(service);
  return {
    eventsPerCall: 1,
    callsAtOnce: HTTP_CALLS_AT_ONCE,
    async addEndpoint(tenant, url, fields) {
      const where = fields && 'destination' in fields ? {} : { url };
      const webhook = { tenant, ...where, events: [EVENT_TYPE], ...fields };
      return (await api.data<{ id: string }>('POST', '/api/webhooks', webhook)).id;
    },
    async publish(events) {
      for (const event of events) await api.call('POST', '/api/events', event);
    },
  };
}

function inHttpBatches(service: Service): Target {
  const api = new Api(service);
  return {
    ...overHttp(service),
    ...IN_BATCHES,
    publish: (events) => api.call('POST', '/api/events', events),
  };
}

export async function connectProducer({ brokers }: Service): Promise<Producer> {
  const kafka = new Kafka({ brokers, logLevel: logLevel.ERROR });
  const producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner });
  await producer.connect();
  return producer;
}

async function overKafka(service: Service, shape: ShapeName): Promise<Target> {
  const producer = await connectProducer(service);
  return {
    ...overHttp(service),
    ...IN_BATCHES,
    publish: (events) =>
      producer.send({
        topic: service.sourceTopic,
        messages: events.map((event) => ({ key: event.tenant, ...SHAPES[shape].write(event) })),
      }),
  };
}
