import type { Comparison } from '../comparison.js';
import { comparePaging } from './paging.js';

const schemas = {
  1: { type: 'object', properties: { total: { type: 'number' } }, examples: [{ total: 5 }] },
};

/** Leaves `invoice.paid`, which has an example, and `invoice.sent` for the calls that follow. */
export async function compareEventTypes(both: Comparison): Promise<void> {
  const paid = { name: 'invoice.paid', description: 'An invoice was paid', schemas };
  const create = (name: string, body: object): Promise<void> => both.call(name, 'POST /event-type', { body });
  await create('create an event type', paid);
  await create('create an event type twice', paid);
  await create('create a bare event type', { name: 'invoice.sent', description: '' });
  await create('create an event type with no description', { name: 'invoice.lost' });
  await create('create an event type with a bad name', { name: 'a b', description: '' });
  await create('create an event type with a bad schema', { ...paid, name: 'a', schemas: { 1: { type: 5 } } });
  await both.discard('DELETE /event-type/a?expunge=true');
  await both.call('get an event type', 'GET /event-type/invoice.paid');
  await both.call('get a missing event type', 'GET /event-type/missing');

  const path = '/event-type/account.closed';
  await both.call('put a new event type', `PUT ${path}`, { body: { description: 'Closed', schemas } });
  await comparePaging(both, 'event types', '/event-type?');
  await both.call('list event types with schemas', 'GET /event-type?with_content=true');
  await both.call('list event types, descending', 'GET /event-type?order=descending');
  await both.call('patch an event type', `PATCH ${path}`, {
    body: { description: 'Gone', deprecated: true },
  });
  await both.call('patch a missing event type', 'PATCH /event-type/missing', { body: { description: '' } });
  await both.call('replace an event type', `PUT ${path}`, { body: { description: 'Replaced' } });

  await both.call('archive an event type', `DELETE ${path}`);
  await both.call('get an archived event type', `GET ${path}`);
  await both.call('list event types without the archived', 'GET /event-type');
  await both.call('list event types with the archived', 'GET /event-type?include_archived=true');
  await create('create an archived event type again', { name: 'account.closed', description: 'Back' });
  await both.call('archive an event type by a patch', `PATCH ${path}`, { body: { archived: true } });
  await both.call('give an event type a feature flag', `PATCH ${path}`, { body: { featureFlag: 'beta' } });
  await both.call('expunge an event type', `DELETE ${path}?expunge=true`);
  await both.call('get an expunged event type', `GET ${path}`);
  await both.call('delete a missing event type', `DELETE ${path}`);
}
