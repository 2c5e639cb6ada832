import { Any, type EntityManager } from 'typeorm';
import { Endpoint, type DeliveryKey } from '#store';
import { found } from '../../http/problem.js';

/** Reads the endpoints of some deliveries or attempts, deleted or not, and gives the function that finds each one's. */
export async function loadEndpoints(
  db: EntityManager,
  keys: DeliveryKey[],
): Promise<(key: DeliveryKey) => Endpoint> {
  const where = { seq: Any(keys.map(({ endpoint }) => endpoint)) };
  const bySeq = new Map((await db.find(Endpoint, { where, withDeleted: true })).map((one) => [one.seq, one]));
  return ({ endpoint }) => found(bySeq.get(endpoint), 'endpoint');
}
