import { Body, Param, Post, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import { Authenticator } from '../access/authenticator.js';
import { Who, endSignalOf, type Caller } from '../access/caller.js';
import { idPath, type IdPath } from '../http/fields.js';
import { resourceOf, wrap, type Resource } from '../http/paging.js';
import { ApiController, Route } from '../http/routes.js';
import {
  ackOrder,
  ackResult,
  pullOrder,
  pulledDelivery,
  type AckOrder,
  type AckResult,
  type PullOrder,
  type PulledDelivery,
} from './pull.schemas.js';
import { PullService } from './pull.service.js';

@ApiController('webhooks/:id', 'Pulling')
export class PullController {
  constructor(
    private readonly pulls: PullService,
    private readonly authenticator: Authenticator,
  ) {}

  @Post('pull')
  @Route("Fetch a pull webhook's due deliveries, oldest first, waiting for the first if asked to", {
    access: 'pull',
    audit: 'webhook.pull',
    isFrequent: true,
    answer: resourceOf(z.array(pulledDelivery)),
  })
  pull(
    @Who() caller: Caller,
    @Param({ schema: idPath }) { id }: IdPath,
    @Body({ schema: pullOrder }) order: PullOrder,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Resource<PulledDelivery[]>> {
    const checkKey = (): Promise<unknown> => this.authenticator.require(reply.request);
    return wrap(this.pulls.pull({ caller, ended: endSignalOf(reply), checkKey }, id, order));
  }

  @Post('ack')
  @Route('Mark fetched deliveries as delivered', {
    access: 'pull',
    audit: 'webhook.ack',
    isFrequent: true,
    answer: resourceOf(ackResult),
  })
  acknowledge(
    @Who() caller: Caller,
    @Param({ schema: idPath }) { id }: IdPath,
    @Body({ schema: ackOrder }) { receipts }: AckOrder,
  ): Promise<Resource<AckResult>> {
    return wrap(this.pulls.acknowledge(caller, id, receipts));
  }
}
