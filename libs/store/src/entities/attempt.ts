import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { Exchange, FailureCode, FailureDetails, FailureKind } from '#core';

@Entity('attempts')
export class Attempt {
  @PrimaryColumn('bigint', { name: 'event_seq' })
  eventSeq!: number;

  @PrimaryColumn('integer', { name: 'endpoint_seq' })
  endpointSeq!: number;

  @PrimaryColumn('timestamptz', { name: 'attempted_at' })
  attemptedAt!: Date;

  @Column('text')
  url!: string;

  @Column('integer', { name: 'duration_ms' })
  durationMs!: number;

  @Column('smallint', { name: 'response_status', nullable: true })
  responseStatus!: number | null;

  @Column('text', { nullable: true })
  failure!: FailureKind | null;

  @Column('text', { nullable: true })
  error!: string | null;

  /** Null for a success, and in rows from before failures had codes. */
  @Column('text', { name: 'failure_code', nullable: true })
  failureCode!: FailureCode | null;

  @Column('json', { name: 'failure_details', nullable: true })
  failureDetails!: FailureDetails | null;

  /** Bytes, since a receiver can answer with anything. */
  @Column('bytea', { nullable: true })
  excerpt!: Buffer | null;

  @Column('boolean')
  truncated!: boolean;

  /** Null for an ordinary success. Not jsonb, which refuses some of what a header can hold. */
  @Column('json', { nullable: true })
  exchange!: Exchange | null;
}
