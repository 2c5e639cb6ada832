import { Column, Entity, PrimaryColumn } from 'typeorm';

export const KEY_ROLES = ['admin', 'read', 'support', 'publish', 'portal', 'pull'] as const;
export type KeyRole = (typeof KEY_ROLES)[number];

/** An API key or a portal token. */
@Entity('api_keys')
export class ApiKey {
  @PrimaryColumn('text')
  id!: string;

  @Column({ type: 'bigint', insert: false })
  seq!: number;

  /** SHA-256 is enough, since keys are random. */
  @Column('bytea')
  hash!: Buffer;

  /** Its last characters, to tell it from others. */
  @Column('text')
  hint!: string;

  @Column('text')
  name!: string;

  @Column('text')
  role!: KeyRole;

  /** Null if it reaches every tenant. */
  @Column('text', { nullable: true })
  tenant!: string | null;

  /** For the role `pull`, the one webhook that it reaches, and ends with. */
  @Column('text', { name: 'webhook_id', nullable: true })
  webhookId!: string | null;

  /** Who the audit log names for a portal token's calls. */
  @Column('text', { nullable: true })
  user!: string | null;

  /** Names the portal tokens that can be ended together. */
  @Column('text', { name: 'session_id', nullable: true })
  sessionId!: string | null;

  /** Only a portal token can be. */
  @Column('boolean', { name: 'is_read_only', default: false })
  isReadOnly!: boolean;

  /** For a portal token, the key that it ends with: that key's id, or a fingerprint of HOOKLINE_ADMIN_KEY. */
  @Column('text', { name: 'made_by', nullable: true })
  madeBy!: string | null;

  @Column({ type: 'timestamptz', name: 'created_at', insert: false })
  createdAt!: Date;

  @Column('timestamptz', { name: 'expires_at', nullable: true })
  expiresAt!: Date | null;

  @Column('timestamptz', { name: 'revoked_at', nullable: true })
  revokedAt!: Date | null;
}
