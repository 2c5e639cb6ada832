import type { TLSSocket } from 'node:tls';
import { gzipSync } from 'node:zlib';
import { beforeAll, expect, test } from '@jest/globals';
import { authority, certificateFor } from '../../libs/sender/test/certificate.js';
import {
  columnsHolding,
  expectProblem,
  expectSigned,
  type Hookline,
  issueKey,
  issuePortalToken,
  startHookline,
  startReceiver,
} from '../harness/index.js';

const MASK = '********';

let hookline: Hookline;

beforeAll(async () => {
  hookline = await startHookline();
});

test('custom headers are sent, stored encrypted and shown masked', async () => {
  const headers = { Authorization: 'Bearer 5c1f0a77be93d4', 'X-Team': 'billing' };
  const { tenant, receiver, endpoint } = await hookline.subscriber(200, { headers });

  await endpoint.reaches(await tenant.post(), 'delivered');

  expect(receiver.requests[0]!.headers).toMatchObject({
    authorization: headers.Authorization,
    'x-team': 'billing',
  });
  expectSigned(receiver.requests[0]!, endpoint.secret);
  expect((await endpoint.read()).headers).toEqual({ Authorization: MASK, 'X-Team': MASK });
  expect(await columnsHolding(hookline, headers.Authorization)).toEqual([]);
});

test('a masked value keeps what is stored, and a header that is left out goes', async () => {
  const { receiver, endpoint } = await hookline.subscriber(200, {
    headers: { 'X-Kept': 'one', 'X-Gone': 'two' },
  });

  await endpoint.update({ headers: { 'x-kept': MASK, 'X-New': 'three' } });
  await endpoint.update({ description: 'Says nothing of headers' });
  await endpoint.ping();
  await endpoint.update({ headers: null });
  await endpoint.ping();

  expect(
    receiver.requests.map(({ headers }) => [headers['x-kept'], headers['x-gone'], headers['x-new']]),
  ).toEqual([
    ['one', undefined, 'three'],
    [undefined, undefined, undefined],
  ]);
});

test.each([null, 'svix', 'github'] as const)(
  'no header that is sent in the format %s can be replaced, but Accept',
  async (format) => {
    const { receiver, endpoint } = await hookline.subscriber(200, { format });
    await hookline.api.call(200, 'POST', `${endpoint.path}/secret/stage`);
    await endpoint.ping();

    const sent = Object.keys(receiver.requests[0]!.headers).filter((name) => name !== 'accept');
    for (const name of [...sent, 'transfer-encoding']) {
      const headers = { [name.toUpperCase()]: 'mine' };
      expectProblem(await hookline.api.request('PATCH', endpoint.path, { headers }), 400, 'headers');
    }
  },
);

test('a format cannot take the name of a custom header', async () => {
  const { endpoint } = await hookline.subscriber(200, { headers: { 'X-GitHub-Event': 'push' } });

  expectProblem(await hookline.api.request('PATCH', endpoint.path, { format: 'github' }), 400, 'format');
});

test("a webhook's own authority and client certificate reach a receiver that demands both", async () => {
  const root = await authority('Root');
  const ca = root.cert;
  const client = await certificateFor('acme', root);
  const clients: unknown[] = [];
  const receiver = await startReceiver(
    (response) => {
      clients.push((response.socket as TLSSocket).getPeerCertificate().subject.CN);
      response.end();
    },
    { tls: { ...(await certificateFor('127.0.0.1', root)), ca, requestCert: true } },
  );
  const tenant = hookline.tenant();
  const untrusting = await tenant.subscribe(receiver.url);
  const anonymous = await tenant.subscribe(receiver.url, { tls: { ca } });
  const endpoint = await tenant.subscribe(receiver.url, { tls: { ca, ...client } });

  const id = await tenant.post();

  await endpoint.reaches(id, 'delivered');
  expect((await untrusting.reaches(id, 'dead')).last_error).toContain('not trusted');
  expect((await anonymous.reaches(id, 'dead')).last_error).toContain('client certificate');
  expect(clients).toEqual(['acme']);
  expect((await endpoint.read()).tls).toEqual({ has_ca: true, has_client_certificate: true });
  expect(await columnsHolding(hookline, client.key.split(/\r?\n/)[2]!)).toEqual([]);
  expectProblem(
    await hookline.api.request('PATCH', endpoint.path, { tls: { ...client, key: root.key } }),
    400,
    'tls',
  );
  await endpoint.update({ tls: null });
  expect((await endpoint.ping()).attempt.failure).toBe('tls');
});

const CREDENTIAL = { Authorization: 'Bearer 5c1f0a77be93d4' };

test.each([200, 401])(
  'a credential that a receiver echoes in a %i is neither shown nor stored',
  async (status) => {
    const { tenant, endpoint } = await hookline.subscriber(
      (response, { headers }) => {
        const token = headers.authorization!.split(' ')[1]!;
        response.writeHead(status, { 'x-token': token, 'content-encoding': 'gzip' });
        response.end(gzipSync(`Got ${token}.`));
      },
      { headers: CREDENTIAL },
    );
    const { api } = await issuePortalToken(hookline, tenant.name);
    const attempt = { response_excerpt: 'Got **************.' };

    const { attempts } = await endpoint.reaches(await tenant.post(), status === 200 ? 'delivered' : 'dead');

    expect(attempts).toMatchObject([attempt]);
    expect(await api.call(200, 'POST', `${endpoint.path}/test`)).toMatchObject({ attempt });
    expect(await columnsHolding(hookline, '5c1f0a77be93d4')).toEqual([]);
  },
);

test.each<[string, object]>([
  ['left alone', {}],
  ['given back masked', { headers: { Authorization: MASK } }],
  ['masked in another case, beside a new one', { headers: { authorization: ` ${MASK}`, 'X-New': 'new' } }],
])('a tenant cannot move a webhook to another origin with its headers %s', async (_, fields) => {
  const { tenant, receiver, endpoint } = await hookline.subscriber(200, { headers: CREDENTIAL });
  const { api } = await issuePortalToken(hookline, tenant.name);
  const elsewhere = [
    (await startReceiver()).url,
    receiver.urlAt('localhost'),
    receiver.url.replace('http:', 'https:'),
  ];

  for (const url of elsewhere) {
    expectProblem(await api.request('PATCH', endpoint.path, { url, ...fields }), 400, 'headers');
  }

  expect((await endpoint.read()).url).toBe(receiver.url);
});

test("an import by a tenant's key moves a webhook only with its headers given again", async () => {
  const { tenant, endpoint } = await hookline.subscriber(200, { headers: CREDENTIAL, external_id: 'ep_1' });
  const { api } = await issueKey(hookline, 'admin', { tenant: tenant.name });
  const row = {
    url: (await startReceiver()).url,
    events: ['*'],
    secret: endpoint.secret,
    external_id: 'ep_1',
  };
  const webhooks = [row, { ...row, headers: { Authorization: MASK } }, { ...row, headers: CREDENTIAL }];
  const refused = { result: 'refused', errors: [{ field: 'headers' }] };

  expect(await api.call(200, 'POST', '/api/webhooks/import', { webhooks })).toMatchObject({
    data: [refused, refused, { result: 'updated' }],
  });
});

test.each([
  [null, undefined],
  [{ Authorization: 'Bearer their own' }, 'Bearer their own'],
])('queued deliveries go to the new origin without the old credential, given %j', async (headers, sent) => {
  const { tenant, endpoint } = await hookline.subscriber(200, { headers: CREDENTIAL, paused: true });
  const { api } = await issuePortalToken(hookline, tenant.name);
  const elsewhere = await startReceiver();
  const id = await tenant.post();

  await api.call(200, 'PATCH', endpoint.path, { url: elsewhere.url, headers, paused: false });

  await endpoint.reaches(id, 'delivered');
  expect(elsewhere.requests.map((request) => request.headers.authorization)).toEqual([sent]);
});

test("headers stay when a tenant changes only the path, or an operator's key changes the origin", async () => {
  const { tenant, receiver, endpoint } = await hookline.subscriber(200, { headers: CREDENTIAL });
  const { api } = await issuePortalToken(hookline, tenant.name);
  const elsewhere = await startReceiver();

  await api.call(200, 'PATCH', endpoint.path, { url: `${receiver.url.replace('http', 'HTTP')}/v2` });
  await endpoint.ping();
  await endpoint.update({ url: elsewhere.url });
  await endpoint.ping();

  expect([...receiver.requests, ...elsewhere.requests]).toMatchObject(
    Array(2).fill({ headers: { authorization: CREDENTIAL.Authorization } }),
  );
});

test('a tenant moves a webhook with a client certificate only by giving it again or removing it', async () => {
  const root = await authority('Root');
  const tls = { ca: root.cert, ...(await certificateFor('acme', root)) };
  const { tenant, receiver, endpoint } = await hookline.subscriber(200, { tls });
  const { api } = await issuePortalToken(hookline, tenant.name);
  const { url } = await startReceiver();

  for (const kept of [undefined, (await endpoint.read()).tls, { has_client_certificate: true, cert: '' }]) {
    expectProblem(await api.request('PATCH', endpoint.path, { url, tls: kept }), 400, 'tls');
  }
  const withoutKey = { has_client_certificate: true, cert: tls.cert };
  expectProblem(await api.request('PATCH', endpoint.path, { url, tls: withoutKey }), 400, 'tls');
  await api.call(200, 'PATCH', endpoint.path, { url, tls });
  await api.call(200, 'PATCH', endpoint.path, { url: receiver.url, tls: { has_ca: true } });

  expect(await api.call(200, 'PATCH', endpoint.path, { url })).toMatchObject({
    data: { tls: { has_ca: true, has_client_certificate: false } },
  });
});
