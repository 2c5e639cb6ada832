import { randomBytes } from 'node:crypto';
import { expect } from '@jest/globals';
import type { DeadLetter, Event, Webhook, WebhookOptions } from './contract.js';
import { Endpoint } from './endpoint.js';
import { eventually } from './eventually.js';
import type { Hookline } from './hookline.js';
import type { KeyedEvent } from './order.js';

export type WebhookFields = Partial<WebhookOptions> & { secret?: string };

/** One customer. Tests that share an installation stay apart by having a tenant each. */
export class Tenant {
  private events = 0;

  constructor(
    private readonly hookline: Hookline,
    readonly name = `tenant-${randomBytes(4).toString('hex')}`,
  ) {}

  /** Registers an endpoint, for every type unless `fields` says otherwise. One with a destination has no URL. */
  async subscribe(url: string | undefined, fields: WebhookFields = {}): Promise<Endpoint> {
    const { api } = this.hookline;
    const webhook = { tenant: this.name, url, events: ['*'], ...fields };
    const { data } = await api.call<{ data: Webhook & { secret: string } }>(
      201,
      'POST',
      '/api/webhooks',
      webhook,
    );
    return new Endpoint(api, data);
  }

  /** A valid event with a new id. */
  event(fields: Partial<Event> = {}): Event {
    const n = ++this.events;
    return { id: `evt_${n}`, tenant: this.name, type: 'order.completed', data: { n }, ...fields };
  }

  /** An event as JSON, with `data` spliced in exactly as given. */
  rawEvent(data: string, fields: Partial<Event> = {}): { id: string; json: string } {
    const event = this.event({ ...fields, data: undefined });
    return { id: event.id, json: `${JSON.stringify(event).slice(0, -1)},"data":${data}}` };
  }

  /** An event whose JSON is exactly this long. */
  eventOfSize(bytes: number): Event {
    const event = this.event({ data: '' });
    return { ...event, data: 'x'.repeat(bytes - JSON.stringify(event).length) };
  }

  /** Publishes an event to Kafka, and returns its id. */
  async publish(fields: Partial<Event> = {}, topic = this.hookline.source): Promise<string> {
    const event = this.event(fields);
    await this.hookline.kafka.publish(topic, [JSON.stringify(event)]);
    return event.id;
  }

  async publishMany(count: number, topic = this.hookline.source): Promise<string[]> {
    const events = Array.from({ length: count }, () => this.event());
    await this.hookline.kafka.publish(
      topic,
      events.map((event) => JSON.stringify(event)),
    );
    return events.map((event) => event.id);
  }

  /** Publishes an event for each of these Kafka keys, in one request. */
  async publishKeyed(keys: string[]): Promise<KeyedEvent[]> {
    const events = keys.map((key) => ({ key, event: this.event() }));
    await this.hookline.kafka.publish(
      this.hookline.source,
      events.map(({ key, event }) => ({ key, value: JSON.stringify(event) })),
    );
    return events.map(({ key, event }) => ({ key, id: event.id }));
  }

  /** Publishes an event over HTTP, so that it and its deliveries are stored when this returns. */
  async post(fields: Partial<Event> = {}): Promise<string> {
    const event = this.event(fields);
    await this.hookline.api.call(202, 'POST', '/api/events', event);
    return event.id;
  }

  /** This tenant's lines on the dead-letter topic, oldest serial first, once there are at least `count`. */
  deadLetters(count: number): Promise<(DeadLetter & { line: string })[]> {
    return eventually(async () => {
      const letters = (await this.hookline.kafka.read(this.hookline.topic('dead-letter')))
        .map(({ value }) => ({ ...(JSON.parse(value) as DeadLetter), line: value }))
        .filter((letter) => letter.tenant === this.name);
      expect(letters.length).toBeGreaterThanOrEqual(count);
      return letters.sort((a, b) => a.serial - b.serial);
    });
  }
}
