// Svix's API finds a webhook by its id, its `svix_id` or its `external_id`, so each must lead to only one.
import { Not, type EntityManager, type FindOptionsWhere } from 'typeorm';
import { Endpoint } from '#store';
import { Problem } from '../http/problem.js';

/** The tenant's webhook that has this name. An `external_id` gives way to another webhook's id. */
export async function findByAnyName(
  db: EntityManager,
  tenant: string,
  name: string,
): Promise<Endpoint | undefined> {
  const named = await db.findBy(Endpoint, havingName({ tenant }, name));
  return named.find(({ id, svixId }) => id === name || svixId === name) ?? named[0];
}

/** Call it in `changeEndpoints`, whose lock keeps the names free. A new webhook has no `seq`. */
export async function checkNamesFree(
  db: EntityManager,
  { tenant, seq }: { tenant: string; seq?: number },
  { externalId, svixId }: Partial<Endpoint>,
): Promise<void> {
  const others = { tenant, ...(seq !== undefined && { seq: Not(seq) }) };
  if (
    externalId &&
    (await db.existsBy(Endpoint, [
      { ...others, externalId },
      { ...others, svixId: externalId },
    ]))
  ) {
    throw taken('external_id');
  }
  if (svixId && (await db.existsBy(Endpoint, havingName(others, svixId)))) throw taken('svix_id');
}

function havingName(among: FindOptionsWhere<Endpoint>, name: string): FindOptionsWhere<Endpoint>[] {
  return [{ id: name }, { svixId: name }, { externalId: name }].map((term) => ({ ...among, ...term }));
}

function taken(field: string): Problem {
  return Problem.inField(field, 'is taken by another endpoint', 409);
}
