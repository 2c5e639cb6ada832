import { Column, Entity, PrimaryColumn } from 'typeorm';

@Entity('events')
export class StoredEvent {
  /** Rises with time, and is not used again even by a database that was restored. */
  @PrimaryColumn('bigint')
  seq!: number;

  @Column('timestamptz', { name: 'accepted_at' })
  acceptedAt!: Date;

  @Column('text')
  tenant!: string;

  @Column('text')
  id!: string;

  @Column('text')
  type!: string;

  /** Text and not jsonb, which would change the bytes. */
  @Column('text', { select: false })
  body!: string;

  @Column('bytea', { nullable: true })
  key!: Buffer | null;

  @Column('text', { array: true, nullable: true })
  channels!: string[] | null;

  /** No tenant may see them. */
  @Column('text', { array: true, nullable: true })
  tags!: string[] | null;

  @Column('timestamptz', { name: 'deliver_at', nullable: true })
  deliverAt!: Date | null;

  /** The endpoints' revision when the event was matched with them. Null for a test, which goes to one endpoint. */
  @Column('bigint', { nullable: true })
  revision!: number | null;

  /** Only a scheduled event can be cancelled, and nothing sends it afterwards. */
  @Column('timestamptz', { name: 'cancelled_at', nullable: true })
  cancelledAt!: Date | null;

  /** An erased event keeps its id, so that reading its record again does not bring it back. */
  @Column('timestamptz', { name: 'erased_at', nullable: true })
  erasedAt!: Date | null;
}
