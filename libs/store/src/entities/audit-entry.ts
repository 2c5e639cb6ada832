import { Column, Entity, PrimaryColumn } from 'typeorm';

@Entity('audit_log')
export class AuditEntry {
  @PrimaryColumn('bigint', { generated: 'identity' })
  seq!: number;

  @Column({ type: 'timestamptz', insert: false })
  at!: Date;

  @Column('text', { name: 'key_id' })
  keyId!: string;

  @Column('text', { name: 'key_name' })
  keyName!: string;

  /** The person: one who signed in, or a portal token's `user`. */
  @Column('text', { nullable: true })
  user!: string | null;

  @Column('text', { nullable: true })
  address!: string | null;

  @Column('text')
  action!: string;

  @Column('text', { nullable: true })
  tenant!: string | null;

  @Column('text', { nullable: true })
  target!: string | null;

  /** The names of the fields that were given, and never their values. */
  @Column('text', { array: true })
  fields!: string[];

  /** The entry is written before the act, so this is null if the process died during it. */
  @Column('smallint', { nullable: true })
  status!: number | null;
}
