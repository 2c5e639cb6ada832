import { Column, DeleteDateColumn, Entity, PrimaryColumn } from 'typeorm';

/** The `tenant` of a record that has `tenants`. It is no tenant's name, and lets the index by tenant find them. */
export const SEVERAL_TENANTS = '';

/** A Kafka record that Hookline could not use. */
@Entity('rejected_records')
export class RejectedRecord {
  @PrimaryColumn('bigint', { generated: 'identity' })
  seq!: number;

  @Column('text')
  topic!: string;

  @Column('integer')
  partition!: number;

  @Column('bigint')
  offset!: number;

  @Column('bigint')
  timestamp!: number;

  @Column('bytea', { nullable: true })
  key!: Buffer | null;

  @Column('bytea')
  value!: Buffer;

  /** Names, and values in base64. */
  @Column('simple-json')
  headers!: [string, string | null][];

  /** True if its key, headers and value were not kept, and must be read from its topic. */
  @Column('boolean', { name: 'is_withheld' })
  isWithheld!: boolean;

  @Column('text')
  reason!: string;

  /** As far as the record could be read, so that erasure can find it. */
  @Column('text', { nullable: true })
  tenant!: string | null;

  @Column('text', { array: true, nullable: true })
  tenants!: string[] | null;

  /** Those of `tenants` that it has been erased for. Reprocessing leaves them out. */
  @Column('text', { name: 'erased_for', array: true, nullable: true })
  erasedFor!: string[] | null;

  @Column('text', { array: true, nullable: true })
  tags!: string[] | null;

  @Column('text', { name: 'event_id', nullable: true })
  eventId!: string | null;

  @Column('bytea', { name: 'event_key', nullable: true })
  eventKey!: Buffer | null;

  @Column('timestamptz', { name: 'rejected_at' })
  rejectedAt!: Date;

  /** An erased record keeps its topic and offset, so that reading its topic again does not bring it back. */
  @DeleteDateColumn({ name: 'erased_at', type: 'timestamptz' })
  erasedAt!: Date | null;
}
