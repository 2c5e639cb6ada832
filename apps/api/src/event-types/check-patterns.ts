// A pattern such as "invoice.paid invoice.sent" is almost always a mistake, but a type can have any name.
import type { EntityManager } from 'typeorm';
import { doubtAboutPattern, matchesType } from '#core';
import { EventType, hasEventOfType, type Sight } from '#store';
import { Problem } from '../http/problem.js';
import { typesInSight } from './find-event-type.js';

/** Refuses a doubtful pattern, unless it fits a name in the catalogue or the webhook has it already. */
export async function checkSubscribedTypes(
  db: EntityManager,
  patterns: string[] = [],
  before: string[] = [],
): Promise<void> {
  let names: string[] | undefined;
  for (const [index, pattern] of patterns.entries()) {
    const doubt = doubtAboutPattern(pattern);
    if (!doubt || before.includes(pattern)) continue;
    names ??= await catalogueNames(db, { publicOnly: true });
    if (!names.some((name) => matchesType(pattern, name))) throw refusalOf(`events.${index}`, doubt);
  }
}

/** Refuses a doubtful pattern, unless it fits a name in the catalogue or an event that is being searched. */
export async function checkSearchedType(
  db: EntityManager,
  { type, tenant, ...sight }: Sight & { type?: string; tenant?: string },
): Promise<void> {
  const doubt = type && doubtAboutPattern(type);
  if (!doubt || (await catalogueNames(db, sight)).some((name) => matchesType(type, name))) return;
  if (!(await hasEventOfType(db, type, { tenant, ...sight }))) throw refusalOf('type', doubt);
}

/** A tenant can read the terms of its jobs, whoever ordered them. */
export async function checkJobType(
  db: EntityManager,
  terms: Sight & { type?: string; tenant?: string },
): Promise<void> {
  const { type: name, tenant, publicOnly } = terms;
  if (name && tenant && !publicOnly && (await db.existsBy(EventType, { name, visibility: 'internal' }))) {
    const message =
      'is internal, so none of its events can be sent, and the tenant would see its name in the job';
    throw Problem.inField('type', message);
  }
  await checkSearchedType(db, terms);
}

async function catalogueNames(db: EntityManager, sight: Sight): Promise<string[]> {
  return (await db.find(EventType, { select: { name: true }, where: typesInSight(sight) })).map(
    ({ name }) => name,
  );
}

function refusalOf(field: string, doubt: string): Problem {
  const message = `${doubt}. If a type has this name, the operator must add it to the catalogue first`;
  return Problem.inField(field, message);
}
