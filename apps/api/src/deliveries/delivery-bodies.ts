import { Injectable } from '@nestjs/common';
import { hasScripts, layOut } from '#core';
import { Bodies, type Made } from '#pipeline';
import type { Delivery, Endpoint } from '#store';
import type { Caller } from '../access/caller.js';
import { withScriptTime } from '../webhooks/script-time.js';

/** Makes a stored delivery's body again, to show it. Do not call it within a transaction. */
@Injectable()
export class DeliveryBodies {
  constructor(private readonly bodies: Bodies) {}

  async make(caller: Caller, endpoint: Endpoint, { event, bodyShape: shape }: Delivery): Promise<Made> {
    const body = Buffer.from(event.body);
    if (!hasScripts(shape)) return { kind: 'body', body: layOut(body, shape) };
    const source = { tenant: endpoint.tenant, body, shape };
    return withScriptTime(caller, (signal) => this.bodies.make(endpoint, source, signal));
  }

  /** What is sent or, if its scripts give no body, the event before them. */
  async payloadOf(caller: Caller, endpoint: Endpoint, delivery: Delivery): Promise<string> {
    // A script that has failed is not run again for each look at its delivery.
    const hasScriptFailed = delivery.dueAt === null && delivery.failureCode?.startsWith('transform.');
    const made = hasScriptFailed ? undefined : await this.make(caller, endpoint, delivery);
    return String(
      made?.kind === 'body' ? made.body : layOut(Buffer.from(delivery.event.body), delivery.bodyShape),
    );
  }
}
