import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { TypeVersion } from '#core';

export type Visibility = 'public' | 'internal';

/** An entry in the catalogue. */
@Entity('event_types')
export class EventType {
  @PrimaryColumn('text')
  name!: string;

  @Column({ type: 'integer', insert: false })
  seq!: number;

  @Column('text')
  description!: string;

  @Column('text')
  visibility!: Visibility;

  /** JSON as it was written, so that its numbers stay exact. */
  @Column('text', { nullable: true })
  example!: string | null;

  @Column('text', { nullable: true })
  schema!: string | null;

  /** Its older shapes, newest first. Write them with `recordVersionTransforms`. */
  @Column('jsonb')
  versions!: TypeVersion[];
}
