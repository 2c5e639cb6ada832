import { Column, Entity, JoinColumn, ManyToOne, PrimaryColumn, VirtualColumn } from 'typeorm';
import type { BodyShape, DeadReason, DeliveryStatus, FailureCode, FailureDetails } from '#core';
import { Endpoint } from './endpoint.js';
import { StoredEvent } from './stored-event.js';

/** One event on its way to one endpoint. */
@Entity('deliveries')
export class Delivery {
  @PrimaryColumn('bigint', { name: 'event_seq' })
  eventSeq!: number;

  @PrimaryColumn('integer', { name: 'endpoint_seq' })
  endpointSeq!: number;

  @ManyToOne(() => StoredEvent, { createForeignKeyConstraints: false })
  @JoinColumn({ name: 'event_seq' })
  event!: StoredEvent;

  @ManyToOne(() => Endpoint, { createForeignKeyConstraints: false })
  @JoinColumn({ name: 'endpoint_seq' })
  endpoint!: Endpoint;

  @Column('text')
  status!: DeliveryStatus;

  /** Set for as long as the delivery is open, and only then. Infinite while it is blocked by an earlier one, or scheduled. */
  @Column('timestamptz', { name: 'due_at', nullable: true })
  dueAt!: Date | typeof Infinity | null;

  @Column('timestamptz', { name: 'finished_at', nullable: true })
  finishedAt!: Date | null;

  @Column('smallint', { name: 'response_status', nullable: true })
  responseStatus!: number | null;

  @Column('text', { name: 'last_error', nullable: true })
  lastError!: string | null;

  /** Null for a success, and in rows from before failures had codes. */
  @Column('text', { name: 'failure_code', nullable: true })
  failureCode!: FailureCode | null;

  @Column('json', { name: 'failure_details', nullable: true })
  failureDetails!: FailureDetails | null;

  @Column('text', { name: 'dead_reason', nullable: true })
  deadReason!: DeadReason | null;

  /** Null for a test that failed, and in rows from before reasons were kept. */
  @Column('text', { name: 'cancel_reason', nullable: true })
  cancelReason!: 'discarded' | 'webhook_deleted' | 'event_cancelled' | 'internal' | 'transform' | null;

  /** Their count, and the URL of the latest. One column, since each reading of the view is slow to plan. */
  @VirtualColumn('json', {
    query: (delivery) => `
      SELECT json_build_object('count', count(*), 'lastUrl', (array_agg(url ORDER BY attempted_at DESC))[1])
      FROM attempts WHERE event_seq = ${delivery}.event_seq AND endpoint_seq = ${delivery}.endpoint_seq`,
  })
  attempts!: { count: number; lastUrl: string | null };

  /** Fixed when the delivery is made. */
  @Column('text', { name: 'body_shape', nullable: true })
  bodyShape!: BodyShape;
}
