import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { DeadReason, StatusTerm } from '#core';

export const JOB_KINDS = ['replay', 'discard', 'restore', 'recover', 'erase'] as const;
export type JobKind = (typeof JOB_KINDS)[number];

export const JOB_STATUSES = ['counting', 'running', 'done', 'cancelled', 'failed'] as const;
export type JobStatus = (typeof JOB_STATUSES)[number];

/** What a recovery can send: dead letters, events with no delivery, open deliveries, and delivered ones. */
export const RECOVERY_KINDS = ['dead', 'unsent', 'waiting', 'delivered'] as const;
export type RecoveryKind = (typeof RECOVERY_KINDS)[number];

/** Which of its tenant's deliveries or events a job works on. */
export interface Selection {
  webhook_id?: string;
  type?: string;
  since?: string;
  until: string;
  reason?: DeadReason;
  response_status?: StatusTerm;
  last_error?: string;
  /** A job that counts more than this fails before it changes anything. */
  max_total?: number;
  /** The discard that a restore undoes. */
  job_id?: string;
  include?: RecoveryKind[];
  /** Hashes, since a key or a tag may itself be personal data that is to be erased. */
  key_sha256?: string;
  tag_sha256?: string;
}

/** Bulk work. It goes over its selection twice: to count, and then to act. */
@Entity('jobs')
export class Job {
  @PrimaryColumn('integer', { generated: 'identity' })
  seq!: number;

  @Column('text')
  id!: string;

  @Column('text')
  kind!: JobKind;

  @Column('text', { nullable: true })
  tenant!: string | null;

  @Column('jsonb')
  selection!: Selection;

  @Column('boolean', { name: 'is_dry_run' })
  isDryRun!: boolean;

  @Column('text')
  status!: JobStatus;

  @Column('bigint')
  total!: number;

  /** A recovery's total, by kind. */
  @Column('jsonb', { nullable: true })
  counts!: Partial<Record<RecoveryKind, number>> | null;

  @Column('bigint')
  done!: number;

  @Column('text', { nullable: true })
  error!: string | null;

  @Column({ type: 'timestamptz', name: 'created_at', insert: false })
  createdAt!: Date;

  /** Null once it is finished. */
  @Column('timestamptz', { name: 'step_due_at', nullable: true })
  stepDueAt!: Date | null;

  @Column('timestamptz', { name: 'finished_at', nullable: true })
  finishedAt!: Date | null;
}
