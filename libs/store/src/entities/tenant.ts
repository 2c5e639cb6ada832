import { Column, Entity, PrimaryColumn } from 'typeorm';

/** A customer. It is made with its first endpoint or key, if not before. */
@Entity('tenants')
export class Tenant {
  @PrimaryColumn('text')
  id!: string;

  @Column({ type: 'integer', insert: false })
  seq!: number;

  @Column('text', { nullable: true })
  name!: string | null;

  @Column('jsonb')
  metadata!: Record<string, string>;

  /** Null if the installation's limit applies. */
  @Column('integer', { name: 'endpoint_limit', nullable: true })
  endpointLimit!: number | null;

  /** The pin that its new endpoints take. */
  @Column('text', { name: 'api_version', nullable: true })
  apiVersion!: string | null;

  @Column({ type: 'timestamptz', name: 'created_at', insert: false })
  createdAt!: Date;
}
