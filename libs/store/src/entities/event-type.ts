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

  /** It is no longer offered. Its events are still accepted and sent. */
  @Column('boolean', { name: 'is_archived' })
  isArchived!: boolean;

  @Column('boolean', { name: 'is_deprecated' })
  isDeprecated!: boolean;

  @Column('text', { name: 'group_name', nullable: true })
  groupName!: string | null;

  /** A JSON object of schemas, as it was written. It is apart from `schema`, so that no release checks events against it. */
  @Column('text', { name: 'unenforced_schemas', nullable: true })
  unenforcedSchemas!: string | null;

  @Column({ type: 'timestamptz', name: 'created_at', insert: false })
  createdAt!: Date;

  /** Null until it is first changed. */
  @Column('timestamptz', { name: 'changed_at', nullable: true })
  changedAt!: Date | null;
}
