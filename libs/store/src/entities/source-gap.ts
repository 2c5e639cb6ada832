import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { GapCause } from '#core';

/** Offsets of a topic at which Hookline has missed records, or may have. */
@Entity('source_gaps')
export class SourceGap {
  @PrimaryColumn('bigint', { generated: 'identity' })
  seq!: number;

  /** Names the event that announces it, so that a crash cannot announce it twice. */
  @Column({ type: 'uuid', name: 'notice_id', insert: false })
  noticeId!: string;

  @Column('text')
  topic!: string;

  @Column('integer')
  partition!: number;

  @Column('text')
  cause!: GapCause;

  @Column('bigint', { name: 'first_offset' })
  firstOffset!: number;

  @Column('bigint', { name: 'last_offset', nullable: true })
  lastOffset!: number | null;

  @Column({ type: 'timestamptz', name: 'found_at', insert: false })
  foundAt!: Date;

  @Column({ type: 'boolean', name: 'is_announced', insert: false })
  isAnnounced!: boolean;

  @Column('timestamptz', { name: 'acknowledged_at', nullable: true })
  acknowledgedAt!: Date | null;
}

/** What the API and the notice say of a gap. */
export interface GapFacts {
  id: string;
  topic: string;
  partition: number;
  cause: GapCause;
  first_offset: number;
  last_offset: number | null;
  records: number | null;
  found_at: string;
}

export function factsOfGap({
  seq,
  topic,
  partition,
  cause,
  firstOffset,
  lastOffset,
  foundAt,
}: SourceGap): GapFacts {
  return {
    id: `gap_${seq}`,
    topic,
    partition,
    cause,
    first_offset: firstOffset,
    last_offset: lastOffset,
    records: lastOffset === null ? null : lastOffset - firstOffset + 1,
    found_at: foundAt.toISOString(),
  };
}
