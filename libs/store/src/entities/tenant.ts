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

  /** A duration. Null if the installation's applies. */
  @Column('text', { nullable: true })
  retention!: string | null;

  /** Events a second over HTTP. */
  @Column('integer', { name: 'publish_rate_limit', nullable: true })
  publishRateLimit!: number | null;

  /** Deliveries a second, across its endpoints. */
  @Column('integer', { name: 'delivery_rate_limit', nullable: true })
  deliveryRateLimit!: number | null;

  @Column({ type: 'timestamptz', name: 'created_at', insert: false })
  createdAt!: Date;

  /** Null until it is first changed. */
  @Column('timestamptz', { name: 'changed_at', nullable: true })
  changedAt!: Date | null;

  /** Its id in Svix's API. If this is null, `id` is both its id and its uid there. */
  @Column('text', { name: 'svix_id', nullable: true })
  svixId!: string | null;

  @Column('text', { name: 'svix_uid', nullable: true })
  svixUid!: string | null;
}
