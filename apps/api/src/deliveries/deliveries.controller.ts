import { Body, Get, Param, Post, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { Who, endSignalOf, type Caller } from '../access/caller.js';
import { SUPPORT_VIEWS } from '../access/support-views.js';
import { ofPage, ofResource } from '../access/withholding.js';
import { idPath, type IdPath } from '../http/fields.js';
import { listOf, resourceOf, wrap, type Page, type Resource } from '../http/paging.js';
import { ApiController, Route } from '../http/routes.js';
import { DeliveriesService } from './deliveries.service.js';
import {
  deliveryDetail,
  deliveryPath,
  deliveryQuery,
  deliverySearch,
  deliveryView,
  queued,
  requestQuery,
  sentRequest,
  testOrder,
  testResult,
  type DeliveryDetail,
  type DeliveryPath,
  type DeliveryQuery,
  type DeliverySearch,
  type DeliveryView,
  type Queued,
  type RequestQuery,
  type SentRequest,
  type TestOrder,
  type TestResult,
} from './delivery.schemas.js';
import { Pinger } from './pinger.js';
import { RequestsService } from './requests.service.js';

@ApiController('', 'Deliveries')
export class DeliveriesController {
  constructor(
    private readonly deliveries: DeliveriesService,
    private readonly pinger: Pinger,
    private readonly requests: RequestsService,
  ) {}

  @Get('deliveries')
  @Route('Search deliveries, newest event first', {
    access: 'read',
    forSupport: ofPage(SUPPORT_VIEWS.delivery),
    answer: listOf(deliveryView),
  })
  search(
    @Who() caller: Caller,
    @Query({ schema: deliverySearch }) query: DeliverySearch,
  ): Promise<Page<DeliveryView>> {
    return this.deliveries.search(caller, query);
  }

  @Get('webhooks/:id/deliveries')
  @Route("List a webhook's deliveries, newest first", {
    access: 'read',
    forSupport: ofPage(SUPPORT_VIEWS.delivery),
    answer: listOf(deliveryView),
  })
  list(
    @Who() caller: Caller,
    @Param({ schema: idPath }) { id }: IdPath,
    @Query({ schema: deliveryQuery }) query: DeliveryQuery,
  ): Promise<Page<DeliveryView>> {
    return this.deliveries.search(caller, { ...query, webhook_id: id });
  }

  @Get('webhooks/:id/deliveries/:eventId')
  @Route('Get a delivery, with its body and every attempt', {
    access: 'read',
    forSupport: ofResource(SUPPORT_VIEWS.deliveryDetail),
    audit: 'delivery.read',
    answer: resourceOf(deliveryDetail),
  })
  get(
    @Who() caller: Caller,
    @Param({ schema: deliveryPath }) path: DeliveryPath,
  ): Promise<Resource<DeliveryDetail>> {
    return wrap(this.deliveries.get(caller, path));
  }

  @Get('webhooks/:id/deliveries/:eventId/request')
  @Route("Get an attempt's request as it went out", {
    access: 'read',
    audit: 'delivery.read_request',
    answer: resourceOf(sentRequest),
  })
  request(
    @Who() caller: Caller,
    @Param({ schema: deliveryPath }) path: DeliveryPath,
    @Query({ schema: requestQuery }) { attempted_at }: RequestQuery,
  ): Promise<Resource<SentRequest>> {
    return wrap(this.requests.sent(caller, path, attempted_at));
  }

  @Post('webhooks/:id/deliveries/:eventId/sign')
  @Route("Get a delivery's request signed now, for the present URL, without sending it", {
    access: 'manage',
    audit: 'delivery.sign',
    onlyReads: true,
    answer: resourceOf(sentRequest),
  })
  sign(
    @Who() caller: Caller,
    @Param({ schema: deliveryPath }) path: DeliveryPath,
  ): Promise<Resource<SentRequest>> {
    return wrap(this.requests.signNow(caller, path));
  }

  @Post('webhooks/:id/deliveries/:eventId/retry')
  @Route('Send a delivery again now, whatever its status', {
    access: 'manage',
    forSupport: 'shown',
    audit: 'delivery.retry',
    status: 202,
    answer: queued,
  })
  retry(@Who() caller: Caller, @Param({ schema: deliveryPath }) path: DeliveryPath): Promise<Queued> {
    return this.deliveries.retry(caller, path);
  }

  @Post('webhooks/:id/deliveries/:eventId/discard')
  @Route('Give a dead delivery up: it becomes cancelled, and expires', {
    access: 'manage',
    audit: 'delivery.discard',
    status: 204,
  })
  discard(@Who() caller: Caller, @Param({ schema: deliveryPath }) path: DeliveryPath): Promise<void> {
    return this.deliveries.discard(caller, path);
  }

  @Post('webhooks/:id/deliveries/:eventId/restore')
  @Route("Undo a delivery's discard: it is a dead letter again, and is not sent", {
    access: 'manage',
    audit: 'delivery.restore',
    status: 204,
  })
  restore(@Who() caller: Caller, @Param({ schema: deliveryPath }) path: DeliveryPath): Promise<void> {
    return this.deliveries.restore(caller, path);
  }

  @Post('webhooks/:id/test')
  @Route("Send test.ping or a type's example to this webhook alone, once, and give the receiver's answer", {
    access: 'manage',
    audit: 'webhook.test',
    answer: testResult,
    isTestSend: true,
  })
  test(
    @Who() caller: Caller,
    @Param({ schema: idPath }) { id }: IdPath,
    @Body({ schema: testOrder }) order: TestOrder,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<TestResult> {
    return this.pinger.ping(caller, id, order, endSignalOf(reply));
  }
}
