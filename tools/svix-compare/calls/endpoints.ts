import type { Comparison } from '../comparison.js';
import { comparePaging } from './paging.js';

const ENDPOINTS = '/app/endpoints/endpoint';
const MAIN = `${ENDPOINTS}/main`;
const secretOf = (letter: string): string => `whsec_${Buffer.alloc(24, letter).toString('base64')}`;

export async function compareEndpoints(both: Comparison): Promise<void> {
  const url = `${both.receiver.url}/main`;
  const full = {
    url,
    uid: 'main',
    description: 'Billing',
    eventTypes: ['invoice.paid'],
    channels: ['eu'],
    throttleRate: 50,
    metadata: { team: 'billing' },
    secret: secretOf('a'),
  };
  const create = (name: string, body: object, keep = {}): Promise<void> =>
    both.call(name, `POST ${ENDPOINTS}`, { body, keep });
  await both.call('create an application', 'POST /app', { body: { name: 'Endpoints', uid: 'endpoints' } });
  await create('create an endpoint', full, { main: 'id' });
  await create('create a disabled endpoint', { url: `${url}/off`, disabled: true }, { off: 'id' });
  await both.call('put a new endpoint', `PUT ${ENDPOINTS}/put`, { body: { url: `${url}/put`, uid: 'put' } });
  await both.call('get an endpoint by id', `GET ${ENDPOINTS}/<main>`);
  await both.call('get an endpoint by uid', `GET ${MAIN}`);
  await comparePaging(both, 'endpoints', `${ENDPOINTS}?`);
  await comparePaging(both, 'endpoints, ascending', `${ENDPOINTS}?order=ascending&`);

  await create('create an endpoint with a taken uid', { url, uid: 'main' });
  await create('create an endpoint with no URL', {});
  await create('create an endpoint with a bad URL', { url: 'nowhere' });
  await create('create an endpoint with an FTP URL', { url: 'ftp://127.0.0.1/' });
  await create('create an endpoint with no event types', { url, eventTypes: [] });
  await create('create an endpoint with no channels', { url, channels: [] });
  await create('create an endpoint with a bad secret', { url, secret: 'whsec_short' });
  await create('create an endpoint with an unknown event type', { url, uid: 'odd', eventTypes: ['missing'] });
  await both.discard(`DELETE ${ENDPOINTS}/odd`);
  await both.call('create an endpoint in a missing application', 'POST /app/missing/endpoint', {
    body: { url },
  });
  const once = { body: { url: `${url}/once` }, headers: { 'idempotency-key': crypto.randomUUID() } };
  await both.call('create an endpoint with a key', `POST ${ENDPOINTS}`, { ...once, keep: { once: 'id' } });
  await both.call('repeat an endpoint with its key', `POST ${ENDPOINTS}`, once);

  await both.call('patch an endpoint', `PATCH ${MAIN}`, { body: { description: 'New', channels: null } });
  await both.call('disable an endpoint', `PATCH ${MAIN}`, { body: { disabled: true } });
  await both.call("take another endpoint's uid", `PATCH ${ENDPOINTS}/put`, { body: { uid: 'main' } });
  await both.call('give an endpoint a URL with no path', `PATCH ${MAIN}`, {
    body: { url: both.receiver.url },
  });
  await both.call('replace an endpoint', `PUT ${MAIN}`, { body: { url, uid: 'main' } });
  for (const endpoint of ['put', '<once>']) {
    await both.call('delete an endpoint', `DELETE ${ENDPOINTS}/${endpoint}`);
  }
  for (const method of ['GET', 'DELETE']) {
    await both.call(`${method} a deleted endpoint`, `${method} ${ENDPOINTS}/put`);
  }

  await compareHeaders(both);
  await compareSecrets(both);
  await both.call('delete an application with endpoints', 'DELETE /app/endpoints');
}

async function compareHeaders(both: Comparison): Promise<void> {
  const path = `${MAIN}/headers`;
  await both.call('get no headers', `GET ${path}`);
  const headers = { 'X-Team': 'billing', 'X-Old': '1', Authorization: 'Bearer token' };
  await both.call('put headers', `PUT ${path}`, { body: { headers } });
  await both.call('get headers', `GET ${path}`);
  await both.call('patch headers', `PATCH ${path}`, { body: { headers: { 'X-Old': null, 'X-New': '2' } } });
  await both.call('get patched headers', `GET ${path}`);
  await both.call('put a reserved header', `PUT ${path}`, { body: { headers: { 'svix-id': 'mine' } } });
  await both.call('get the headers of a missing endpoint', `GET ${ENDPOINTS}/missing/headers`);
}

async function compareSecrets(both: Comparison): Promise<void> {
  const path = `${MAIN}/secret`;
  const deliver = async (name: string, secrets: string[]): Promise<void> => {
    const body = { eventType: 'invoice.paid', payload: { total: 1 } };
    await both.call(`publish ${name}`, 'POST /app/endpoints/msg', { body, keep: { signed: 'id' } });
    await both.delivery(`deliver ${name}`, { message: '<signed>', path: '/main', secrets });
  };
  await both.call('get a given secret', `GET ${path}`);
  await both.call('get a generated secret', `GET ${ENDPOINTS}/<off>/secret`);
  await deliver('with headers', [secretOf('a'), secretOf('b')]);
  await both.call('rotate to a given secret', `POST ${path}/rotate`, { body: { key: secretOf('b') } });
  await both.call('get a rotated secret', `GET ${path}`);
  await deliver('after a rotation', [secretOf('a'), secretOf('b')]);
  await both.call('rotate with no grace', `POST ${path}/rotate`, { body: { gracePeriodSeconds: 0 } });
  await both.call('get a new secret', `GET ${path}`, { keep: { secret: 'key' } });
  await deliver('after a rotation with no grace', [secretOf('a'), secretOf('b'), '<secret>']);
  await both.call('rotate within a grace period', `POST ${path}/rotate`, { body: {} });
  await both.call('rotate to a bad secret', `POST ${path}/rotate`, { body: { key: 'whsec_short' } });
  await both.call('rotate with too long a grace', `POST ${path}/rotate`, {
    body: { gracePeriodSeconds: 1e7 },
  });
}
