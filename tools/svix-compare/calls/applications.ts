import type { Comparison } from '../comparison.js';
import { comparePaging } from './paging.js';

export async function compareApplications(both: Comparison): Promise<void> {
  const full = { name: 'Acme', uid: 'acme', throttleRate: 10, metadata: { plan: 'pro' } };
  await both.call('list no applications', 'GET /app');
  await both.call('create an application', 'POST /app', { body: full, keep: { acme: 'id' } });
  await both.call('create a bare application', 'POST /app', { body: { name: 'Bare' }, keep: { bare: 'id' } });
  await both.call('create an application twice', 'POST /app', { body: full });
  await both.call('get or create an application', 'POST /app?get_if_exists=true', {
    body: { ...full, name: 'B' },
  });
  await both.call('get an application by id', 'GET /app/<acme>');
  await both.call('get an application by uid', 'GET /app/acme');
  await both.call('put a new application', 'PUT /app/put', { body: { name: 'Put', uid: 'put' } });
  await comparePaging(both, 'applications', '/app?');
  await comparePaging(both, 'applications, descending', '/app?order=descending&');

  await both.call('patch an application', 'PATCH /app/acme', {
    body: { name: 'Acme Ltd', metadata: { a: 'b' } },
  });
  await both.call("clear an application's rate", 'PATCH /app/acme', { body: { throttleRate: null } });
  await both.call("change an application's uid", 'PATCH /app/acme', { body: { uid: 'renamed' } });
  await both.call('get an application by its old uid', 'GET /app/acme');
  await both.call("take another application's uid", 'PATCH /app/<bare>', { body: { uid: 'renamed' } });
  await both.call('replace an application', 'PUT /app/renamed', { body: { name: 'Replaced' } });

  await compareIdempotency(both);
  await compareRejections(both);

  await both.call("reuse an application's first uid", 'POST /app', { body: { name: 'Heir', uid: 'acme' } });
  for (const app of ['<acme>', '<bare>', 'put', '<once>']) {
    await both.call('delete an application', `DELETE /app/${app}`);
  }
  await both.call('get a deleted application', 'GET /app/<acme>');
  await both.call('delete an application twice', 'DELETE /app/<acme>');
  await both.call("reuse a deleted application's uid", 'POST /app', { body: { name: 'Again', uid: 'put' } });
  await both.call('delete an application', 'DELETE /app/put');
  await both.discard('DELETE /app/acme');
}

async function compareIdempotency(both: Comparison): Promise<void> {
  const headers = { 'idempotency-key': crypto.randomUUID() };
  const body = { name: 'Once' };
  await both.call('create an application with a key', 'POST /app', { body, headers, keep: { once: 'id' } });
  await both.call('repeat an application with its key', 'POST /app', { body, headers });
  await both.call('reuse a key for another application', 'POST /app', { body: { name: 'Other' }, headers });
}

async function compareRejections(both: Comparison): Promise<void> {
  const bodies = {
    'no name': {},
    'an empty name': { name: '' },
    'a number for a name': { name: 1 },
    'a bad uid': { name: 'A', uid: 'a b' },
    'a uid like an id': { name: 'A', uid: 'app_1' },
    'a rate of 0': { name: 'A', throttleRate: 0 },
    'broken JSON': '{"name":',
  };
  for (const [fault, body] of Object.entries(bodies)) {
    await both.call(`create an application with ${fault}`, 'POST /app', { body });
  }
  await both.discard('DELETE /app/app_1');
  await both.call('patch a missing application', 'PATCH /app/missing', { body: { name: 'A' } });
  await both.call("clear an application's name", 'PATCH /app/<bare>', { body: { name: null } });
  await both.call('send an unknown field', 'PATCH /app/<bare>', { body: { colour: 'red' } });
  await both.call('send an unknown parameter', 'GET /app?colour=red');
  await both.call('send a bad parameter for the limit', 'GET /app?limit=many');
  await both.call('send a bad parameter for the order', 'GET /app?order=random');
  await both.call('send a bad iterator', 'GET /app?iterator=nonsense');
}
