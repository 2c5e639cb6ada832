import type { EntityManager } from 'typeorm';
import { EventType, type Sight } from '#store';

/** Part of a TypeORM `where`. Every lookup in the catalogue that a tenant can cause has it. */
export function typesInSight({ publicOnly }: Sight): { visibility?: 'public' } {
  return publicOnly ? { visibility: 'public' } : {};
}

export function findEventType(db: EntityManager, name: string, sight: Sight): Promise<EventType | null> {
  return db.findOneBy(EventType, { name, ...typesInSight(sight) });
}
