import {
  Column,
  CreateDateColumn,
  DeleteDateColumn,
  Entity,
  PrimaryGeneratedColumn,
  UpdateDateColumn,
  VirtualColumn,
} from 'typeorm';
import type { BatchSettings, DestinationName, Filter, RequestFormat } from '#core';
import { conditionOf, type Condition } from '../endpoints/condition.js';

export const DISABLED_REASONS = ['manual', 'gone', 'failing'] as const;
export type DisabledReason = (typeof DISABLED_REASONS)[number];

/** A subscription. The API calls it a webhook. */
@Entity('endpoints')
export class Endpoint {
  /** Names the endpoint in tickets and in the busy tables, where `id` would be most of the row. */
  @PrimaryGeneratedColumn('identity')
  seq!: number;

  @Column('text')
  id!: string;

  @Column('text')
  tenant!: string;

  /** For another destination, its address. Empty once its tenant is erased. */
  @Column('text')
  url!: string;

  /** Null for a URL. */
  @Column('text', { name: 'destination_type', nullable: true })
  destinationType!: DestinationName | null;

  /** Its URL has yet to echo the challenge, so its deliveries wait. */
  @Column('boolean', { name: 'is_unverified' })
  isUnverified!: boolean;

  @Column('jsonb', { nullable: true })
  batch!: BatchSettings | null;

  /** Null for the operator's. */
  @Column('text', { name: 'retry_schedule', array: true, nullable: true })
  retrySchedule!: string[] | null;

  @Column('text', { array: true })
  events!: string[];

  /** The version that it gets events in. Null if it gets them as they are. */
  @Column('text', { name: 'api_version', nullable: true })
  apiVersion!: string | null;

  /** Sealed by `SecretBox`. */
  @Column('bytea')
  secret!: Buffer;

  /** False once disabled or deleted. */
  @Column('boolean')
  active!: boolean;

  @Column('text', { name: 'disabled_reason', nullable: true })
  disabledReason!: DisabledReason | null;

  @Column('boolean', { name: 'retry_client_errors' })
  retryClientErrors!: boolean;

  @Column('integer', { name: 'max_concurrency' })
  maxConcurrency!: number;

  /** Requests a second. */
  @Column('integer', { name: 'rate_limit', nullable: true })
  rateLimit!: number | null;

  @Column('integer', { name: 'timeout_ms', nullable: true })
  timeoutMs!: number | null;

  @Column('boolean')
  ordered!: boolean;

  @Column('boolean')
  paused!: boolean;

  /** Rises when earlier failures stop saying anything about the endpoint, as when its URL changes. */
  @Column('integer', { name: 'health_epoch' })
  healthEpoch!: number;

  @Column('timestamptz', { name: 'failing_since', nullable: true })
  failingSince!: Date | null;

  /** Null while the breaker is closed. */
  @Column('timestamptz', { name: 'breaker_opened_at', nullable: true })
  breakerOpenedAt!: Date | null;

  /** It changes without a revision, so a cached endpoint's is out of date. */
  @VirtualColumn('text', { query: conditionOf })
  condition!: Condition;

  /** Null on the shared topic. */
  @Column('integer', { name: 'topic_number', nullable: true })
  topicNumber!: number | null;

  /** Where tickets from before `movedAt` may still be. */
  @Column('integer', { name: 'former_topic_number', nullable: true })
  formerTopicNumber!: number | null;

  @Column('timestamptz', { name: 'moved_at', nullable: true })
  movedAt!: Date | null;

  @CreateDateColumn({ name: 'created_at', type: 'timestamptz' })
  createdAt!: Date;

  @UpdateDateColumn({ name: 'updated_at', type: 'timestamptz' })
  updatedAt!: Date;

  @DeleteDateColumn({ name: 'deleted_at', type: 'timestamptz' })
  deletedAt!: Date | null;

  /** Its id in the system that it was imported from. */
  @Column('text', { name: 'external_id', nullable: true })
  externalId!: string | null;

  /** The id that it had in Svix, which Svix's API goes on showing. No tenant can set it. */
  @Column('text', { name: 'svix_id', nullable: true })
  svixId!: string | null;

  /** The `owner` of the file that `hookline apply` made it from. No tenant can set it. */
  @Column('text', { name: 'managed_by', nullable: true })
  managedBy!: string | null;

  @Column('text')
  description!: string;

  @Column('jsonb')
  metadata!: Record<string, string>;

  @Column('text', { name: 'contact_email', nullable: true })
  contactEmail!: string | null;

  /** Never empty. */
  @Column('text', { array: true, nullable: true })
  channels!: string[] | null;

  @Column('jsonb', { nullable: true })
  filter!: Filter | null;

  @Column('timestamptz', { name: 'deliver_from', nullable: true })
  deliverFrom!: Date | null;

  @Column('jsonb', { nullable: true })
  format!: RequestFormat | null;

  /** Its own script. */
  @Column('text', { nullable: true })
  transform!: string | null;

  /** What deliveries call that script. */
  @Column('text', { name: 'transform_revision', nullable: true })
  transformRevision!: string | null;

  /** Sealed JSON, as are `tls`, `auth` and `destination`. */
  @Column('bytea', { nullable: true })
  headers!: Buffer | null;

  @Column('bytea', { nullable: true })
  tls!: Buffer | null;

  @Column('bytea', { nullable: true })
  auth!: Buffer | null;

  @Column('bytea', { nullable: true })
  destination!: Buffer | null;

  @Column('bytea', { name: 'next_secret', nullable: true })
  nextSecret!: Buffer | null;

  @Column('timestamptz', { name: 'secret_activates_at', nullable: true })
  secretActivatesAt!: Date | null;

  /** When its secrets, format or custom headers last changed. */
  @Column('timestamptz', { name: 'request_changed_at', nullable: true })
  requestChangedAt!: Date | null;

  /** From the notice that it is failing until the notice that it has recovered. */
  @Column('boolean', { name: 'is_announced_failing' })
  isAnnouncedFailing!: boolean;

  /** How much larger it is than every webhook may be. This counts against its tenant's allowance. */
  @Column('integer', { name: 'extra_bytes' })
  extraBytes!: number;
}
