import { Column, Entity, PrimaryColumn } from 'typeorm';

/** An entry in the catalogue. */
@Entity('event_types')
export class EventType {
  @PrimaryColumn('text')
  name!: string;

  @Column({ type: 'integer', insert: false })
  seq!: number;

  @Column('text')
  description!: string;

  /** JSON as it was written, so that its numbers stay exact. */
  @Column('text', { nullable: true })
  example!: string | null;

  @Column('text', { nullable: true })
  schema!: string | null;
}
