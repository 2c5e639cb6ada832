import { Column, DeleteDateColumn, Entity, PrimaryColumn } from 'typeorm';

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

  @Column('text')
  reason!: string;

  /** As far as the record could be read, so that erasure can find it. */
  @Column('text', { nullable: true })
  tenant!: string | null;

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
