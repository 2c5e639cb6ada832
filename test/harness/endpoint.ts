import { expect } from '@jest/globals';
import type { Api } from './api.js';
import type { Attempt, Delivery, DeliveryDetail, DeliveryStatus, SentRequest, Webhook } from './contract.js';
import { eventually } from './eventually.js';

/** A registered webhook, seen through the admin API. */
export class Endpoint {
  readonly id: string;
  readonly secret: string;
  readonly topic: string;
  readonly path: string;

  constructor(
    private readonly api: Api,
    created: Webhook & { secret: string },
  ) {
    this.id = created.id;
    this.secret = created.secret;
    this.topic = created.topic;
    this.path = `/api/webhooks/${created.id}`;
  }

  async read(): Promise<Webhook> {
    return (await this.api.call<{ data: Webhook }>(200, 'GET', this.path)).data;
  }

  async update(fields: Partial<Webhook>): Promise<Webhook> {
    return (await this.api.call<{ data: Webhook }>(200, 'PATCH', this.path, fields)).data;
  }

  /** Waits until the webhook shows these fields. */
  shows(fields: Partial<Webhook>): Promise<Webhook> {
    return eventually(async () => {
      const webhook = await this.read();
      expect(webhook).toMatchObject(fields);
      return webhook;
    });
  }

  async delete(): Promise<void> {
    await this.api.call(204, 'DELETE', this.path);
  }

  ping(): Promise<{ status: string; event_id: string; attempt: Attempt }> {
    return this.api.call(200, 'POST', `${this.path}/test`);
  }

  retry(eventId: string): Promise<{ status: string }> {
    return this.api.call(202, 'POST', `${this.deliveryPath(eventId)}/retry`);
  }

  /** Newest first. */
  async deliveries(status?: DeliveryStatus): Promise<Delivery[]> {
    return (await this.api.pages<Delivery>(`${this.path}/deliveries`, status && { status })).flat();
  }

  /** The events that have a delivery here, oldest first. */
  async eventIds(): Promise<string[]> {
    return (await this.deliveries()).map((delivery) => delivery.event_id).reverse();
  }

  async delivery(eventId: string): Promise<DeliveryDetail> {
    return (await this.api.call<{ data: DeliveryDetail }>(200, 'GET', this.deliveryPath(eventId))).data;
  }

  /** The request of a delivery's first attempt. */
  async sentRequest(eventId: string): Promise<SentRequest> {
    const { attempts } = await this.delivery(eventId);
    const path = `${this.deliveryPath(eventId)}/request?attempted_at=${attempts[0]!.attempted_at}`;
    return (await this.api.call<{ data: SentRequest }>(200, 'GET', path)).data;
  }

  /** Waits until a delivery has this status, with at least this many attempts. */
  reaches(eventId: string, status: DeliveryStatus, attempts = 0): Promise<DeliveryDetail> {
    return eventually(async () => {
      const delivery = await this.delivery(eventId);
      expect(delivery).toMatchObject({ status });
      expect(delivery.attempts.length).toBeGreaterThanOrEqual(attempts);
      return delivery;
    });
  }

  /** Waits until all these deliveries have this status. */
  async allReach(eventIds: string[], status: DeliveryStatus): Promise<void> {
    await eventually(async () => {
      const there = new Set((await this.deliveries(status)).map((delivery) => delivery.event_id));
      expect(eventIds.filter((id) => !there.has(id))).toEqual([]);
    });
  }

  private deliveryPath(eventId: string): string {
    return `${this.path}/deliveries/${encodeURIComponent(eventId)}`;
  }
}
