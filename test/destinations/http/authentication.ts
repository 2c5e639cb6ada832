import { describe, expect, test } from '@jest/globals';
import { issueCertificates } from '../../harness/certificates.js';
import {
  columnsHolding,
  eventually,
  expectProblem,
  issuePortalToken,
  never,
  reply,
  startReceiver,
  type Answer,
  type Hookline,
} from '../../harness/index.js';
import { describeContract } from '../contract.js';
import { CLIENT_SECRET, startOidcServer } from './oidc-server.js';
import { guarded, guardedPlace } from './places.js';

const MASK = '********';
const BASIC = { type: 'basic', username: 'zoë', password: 'open: sesame 9' };
const BASIC_HEADER = `Basic ${Buffer.from('zoë:open: sesame 9').toString('base64')}`;

const oauthAt = (url: string) => ({
  type: 'oauth2',
  token_url: url,
  client_id: 'id',
  client_secret: 'the-secret',
});
const GRANT = reply(200, {}, '{"access_token":"a-token-of-some-length"}');

/** Repeats the Authorization header in its own headers and body. */
const echo: Answer = (response, { headers: { authorization } }) =>
  response.writeHead(400, { 'X-Seen': authorization }).end(`bad: ${authorization}, ${BASIC.password}`);

export function describeAuthentication(hookline: () => Hookline): void {
  describeContract('a URL with basic authentication', {
    hookline,
    open: () => guardedPlace((given) => given === BASIC_HEADER, BASIC, { ...BASIC, password: 'wrong' }),
  });

  describeContract('a URL with OAuth', {
    hookline,
    async open() {
      const server = await startOidcServer();
      return guardedPlace((given) => server.accepts(given), server.auth, {
        ...server.auth,
        client_secret: 'wrong',
      });
    },
  });

  describe('auth', () => {
    test('it is masked, can be sent back, and is stored nowhere in the clear, even if it is echoed', async () => {
      const server = await startOidcServer();
      for (const auth of [BASIC, server.auth]) {
        const { tenant, receiver, endpoint } = await hookline().subscriber(echo, { auth });
        const shown = await endpoint.read();
        expect(shown.auth).toEqual({ ...auth, [auth === BASIC ? 'password' : 'client_secret']: MASK });
        expect(await endpoint.update(shown)).toEqual(shown);

        const id = await tenant.post();
        const { attempts } = await endpoint.reaches(id, 'dead');
        const sent = receiver.requests[0]!.headers.authorization!;
        expect(sent).toBe(auth === BASIC ? BASIC_HEADER : `Bearer ${server.issued[0]}`);
        expect(attempts[0]!.response_excerpt).toMatch(/^bad: (Bearer )?\*{20}/);
        const masked = { name: 'Authorization', value: MASK, masked: true };
        expect((await endpoint.sentRequest(id)).headers).toContainEqual(masked);
        const signed = await hookline().api.call(200, 'POST', `${endpoint.path}/deliveries/${id}/sign`);
        expect(signed).toMatchObject({ data: { headers: expect.arrayContaining([masked]) } });
        expect(await columnsHolding(hookline(), sent.split(' ')[1]!)).toEqual([]);
        if (auth === BASIC) expect(await columnsHolding(hookline(), BASIC.password)).toEqual([]);
      }
      expect(await columnsHolding(hookline(), CLIENT_SECRET)).toEqual([]);
    });

    test("a tenant's key must give the secret again for another server or token URL, and an operator's need not", async () => {
      const [other, tokens] = [await startReceiver(), await startReceiver(GRANT)];
      const auth = oauthAt(tokens.url);
      const { tenant, receiver, endpoint } = await hookline().subscriber(200, { auth });
      const { api } = await issuePortalToken(hookline(), tenant.name);
      const kept = { ...auth, client_secret: MASK };

      for (const changes of [
        { url: other.url },
        { url: other.url, auth: kept },
        { auth: { ...kept, token_url: `${tokens.url}/2` } },
        { auth: { ...BASIC, password: MASK } },
        { auth: { ...auth, client_secret: `${MASK}x` } },
      ]) {
        expectProblem(await api.request('PATCH', endpoint.path, changes), 400, 'auth');
      }
      await api.call(200, 'PATCH', endpoint.path, {
        url: `${receiver.url}/2`,
        auth: { ...kept, scope: 'a b' },
      });
      await api.call(200, 'PATCH', endpoint.path, { url: other.url, auth });
      await endpoint.update({
        url: receiver.url,
        auth: { ...kept, token_url: `${tokens.url}/2`, audience: 'api' },
      });

      await endpoint.ping();
      expect(tokens.requests).toMatchObject([
        { path: '/hook/2', headers: { authorization: `Basic ${btoa('id:the-secret')}` } },
      ]);
      expect(tokens.requests[0]!.body.toString()).toBe('grant_type=client_credentials&audience=api');
      await api.call(200, 'PATCH', endpoint.path, { url: other.url, auth: null });
      await endpoint.ping();
      expect(other.requests[0]!.headers).not.toHaveProperty('authorization');
    });

    test('a user name with no password is a key, so it is masked and guarded as a password is', async () => {
      const auth = { type: 'basic', username: 'sk_live_a-key', password: '' };
      const { tenant, receiver, endpoint } = await hookline().subscriber(200, { auth });
      const shown = await endpoint.read();
      expect(shown.auth).toEqual({ ...auth, username: MASK });
      expect(await endpoint.update(shown)).toEqual(shown);

      const { api } = await issuePortalToken(hookline(), tenant.name);
      for (const changes of [
        { url: (await startReceiver()).url, auth: shown.auth },
        { auth: { ...auth, username: MASK, password: 'shows the name' } },
        { auth: { ...auth, username: 'a', password: MASK } },
      ]) {
        expectProblem(await api.request('PATCH', endpoint.path, changes), 400, 'auth');
      }
      await endpoint.ping();
      expect(receiver.requests[0]!.headers.authorization).toBe(`Basic ${btoa('sk_live_a-key:')}`);
    });

    test('one that cannot be decrypted does not reach another server by way of a destination', async () => {
      const { tenant, endpoint } = await hookline().subscriber(200, { auth: BASIC });
      await hookline().sql(`UPDATE endpoints SET auth = auth || '\\x00' WHERE id = $1`, [endpoint.id]);
      const { api } = await issuePortalToken(hookline(), tenant.name);
      await api.call(200, 'PATCH', endpoint.path, { destination: { type: 'pull' } });
      const back = { url: (await startReceiver()).url, destination: null };
      expectProblem(await api.request('PATCH', endpoint.path, back), 400, 'auth');
      await api.call(200, 'PATCH', endpoint.path, { ...back, auth: null });
    });

    test('if it is damaged, nothing is sent without it until it is removed on purpose', async () => {
      const { receiver, endpoint } = await hookline().subscriber(200, { auth: BASIC });
      await hookline().sql(`UPDATE endpoints SET auth = auth || '\\x00' WHERE id = $1`, [endpoint.id]);

      await endpoint.update({ ...(await endpoint.read()), description: 'sent back' });
      expect((await endpoint.ping()).attempt.error).toContain('could not be decrypted');
      expect(receiver.requests).toEqual([]);
      await endpoint.update({ auth: null });
      expect((await endpoint.ping()).attempt.response_status).toBe(200);
    });

    test('what cannot work is refused, with the field at fault', async () => {
      const { tenant, receiver, endpoint } = await hookline().subscriber(200, { auth: BASIC });
      const create = (fields: object) =>
        hookline().api.request('POST', '/api/webhooks', {
          tenant: tenant.name,
          url: receiver.url,
          events: ['*'],
          ...fields,
        });

      expectProblem(await create({ auth: BASIC, headers: { authorization: 'x' } }), 400, 'headers');
      expectProblem(await create({ auth: BASIC, format: { id_header: 'Authorization' } }), 400, 'format');
      expectProblem(
        await hookline().api.request('PATCH', endpoint.path, { headers: { AUTHORIZATION: 'x' } }),
        400,
        'headers',
      );
      for (const auth of [
        { ...BASIC, username: 'a:b' },
        { ...BASIC, password: 'pasted\n' },
        { type: 'basic', username: '', password: '' },
        { type: 'digest' },
        oauthAt('not a URL'),
        oauthAt(receiver.url.replace('//', '//id:secret@')),
      ]) {
        expectProblem(await create({ auth }), 400, 'auth');
      }
    });

    test('the token URL passes the address guard', async () => {
      const outside = await startReceiver(GRANT, { host: '127.0.0.2' });
      const { endpoint } = await hookline().subscriber();
      const response = await hookline().api.request('PATCH', endpoint.path, { auth: oauthAt(outside.url) });
      expectProblem(response, 400, 'auth');
      expect(response.text).toContain('not public');
      expect(outside.connections).toBe(0);
    });
  });

  describe('OAuth', () => {
    test.each(['client_secret_basic', 'client_secret_post'] as const)(
      'with %s, one token serves every request, through a change to the webhook',
      async (method) => {
        const server = await startOidcServer(method);
        const answer = guarded((given) => server.accepts(given));
        const { tenant, endpoint } = await hookline().subscriber(answer, { auth: server.auth });

        await endpoint.allReach(await tenant.publishMany(40), 'delivered');
        await endpoint.update({ description: 'changed' });
        await endpoint.allReach(await tenant.publishMany(5), 'delivered');
        expect((await endpoint.ping()).attempt.response_status).toBe(200);
        expect(server.issued).toHaveLength(1);
      },
    );

    test('a 401 gets a fresh token and another try, and both tries are on record', async () => {
      const server = await startOidcServer();
      const answer = guarded((given) => server.accepts(given));
      const { tenant, endpoint } = await hookline().subscriber(answer, {
        auth: server.auth,
        retry_schedule: [],
      });
      await endpoint.reaches(await tenant.post(), 'delivered');
      await server.revokeAll();

      const { attempts } = await endpoint.reaches(await tenant.post(), 'delivered', 2);

      expect(attempts.map(({ response_status }) => response_status)).toEqual([401, 200]);
      expect(server.issued).toHaveLength(2);
    });

    test('a receiver that always responds with 401 costs one more token, and its deliveries are dead', async () => {
      const server = await startOidcServer();
      const { tenant, endpoint } = await hookline().subscriber(401, {
        auth: server.auth,
        max_concurrency: 2,
      });
      await endpoint.allReach(await tenant.publishMany(4), 'dead');
      expect(server.issued).toHaveLength(2);
    });

    test('while the token server fails, deliveries are retried and the receiver gets nothing', async () => {
      const tokens = await startReceiver(503);
      const { tenant, receiver, endpoint } = await hookline().subscriber(200, { auth: oauthAt(tokens.url) });
      const ids = await tenant.publishMany(30);

      const { attempts } = await endpoint.reaches(ids[0]!, 'retrying', 1);
      expect(attempts[0]).toMatchObject({
        response_status: null,
        diagnosis: { summary: 'The token server responded with 503.' },
      });
      expect(receiver.requests).toEqual([]);
      tokens.answer = GRANT;
      await endpoint.allReach(ids, 'delivered');
      expect(tokens.requests.length).toBeLessThan(10);
      expect(await hookline().metric('hookline_token_requests_total', { result: 'failed' })).toBeGreaterThan(
        0,
      );
    });

    test('a scope that is not allowed, and a token server that hangs, each have their diagnosis', async () => {
      const server = await startOidcServer();
      const { endpoint } = await hookline().subscriber(200, {
        auth: { ...server.auth, scope: 'hooks:admin' },
      });
      expect((await endpoint.ping()).attempt.diagnosis!.summary).toContain('400 (invalid_scope)');

      await endpoint.update({ timeout: 0.2, auth: oauthAt((await startReceiver(never)).url) });
      expect((await endpoint.ping()).attempt.diagnosis!.summary).toMatch(/token.* 200 ms/);
    });

    test('a token is not used past its life', async () => {
      const tokens = await startReceiver(reply(200, {}, '{"access_token":"first-token","expires_in":"1"}'));
      const { endpoint, receiver } = await hookline().subscriber(200, { auth: oauthAt(tokens.url) });
      await endpoint.ping();
      tokens.answer = GRANT;
      await eventually(async () => {
        await endpoint.ping();
        expect(receiver.requests.at(-1)!.headers.authorization).toBe('Bearer a-token-of-some-length');
      });
      expect(tokens.requests).toHaveLength(2);
    });

    test("a token server elsewhere may be under the webhook's own authority, and is not shown its certificate", async () => {
      const { ca, server, client } = await issueCertificates('localhost');
      const tls = {
        cert: server.cert,
        key: server.key,
        ca: ca.cert,
        requestCert: true,
        rejectUnauthorized: false,
      };
      const tokens = await startReceiver(GRANT, { tls });
      const wereShown: boolean[] = [];
      tokens.server.on('secureConnection', ({ authorized }: { authorized: boolean }) =>
        wereShown.push(authorized),
      );
      const { endpoint } = await hookline().subscriber(200, {
        auth: oauthAt(tokens.urlAt('localhost')),
        tls: { ca: ca.cert, cert: client.cert, key: client.key },
      });

      expect((await endpoint.ping()).attempt).toMatchObject({ error: null, response_status: 200 });
      expect(new Set(wereShown)).toEqual(new Set([false]));
    });
  });
}
