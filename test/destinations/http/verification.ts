import { beforeAll, describe, expect, test } from '@jest/globals';
import { Webhook } from 'standardwebhooks';
import {
  expectProblem,
  expectSigned,
  Gate,
  issueKey,
  issuePortalToken,
  startReceiver,
  type Answer,
  type Endpoint,
  type Hookline,
} from '../../harness/index.js';

const echo: Answer = (response, { headers }) =>
  response.writeHead(204, { 'webhook-challenge-response': headers['webhook-challenge'] ?? '' }).end();

const reflect: Answer = (response, { headers, body }) => response.writeHead(200, headers).end(body);

const isChallenge = (id: string) => id.startsWith('hookline_test_challenge_');
const UNVERIFIED = { verified: false, condition: 'unverified' };

/** It restarts the installation with the setting on, and at the end with it off. */
export function describeVerification(hookline: () => Hookline): void {
  const verify = async ({ path }: Endpoint, order = {}) =>
    (await hookline().api.call<{ data: object }>(200, 'POST', `${path}/verify`, order)).data;

  describe('HOOKLINE_VERIFY_URLS', () => {
    let earlier: Endpoint;

    beforeAll(async () => {
      ({ endpoint: earlier } = await hookline().subscriber());
      await hookline().stop();
      await hookline().start(undefined, { HOOKLINE_VERIFY_URLS: 'true' });
    });

    test('a URL that echoes is verified as it is saved, by a plain signed request whatever its settings', async () => {
      const auth = { type: 'basic', username: 'a', password: 'b' };
      const transform = 'function handler(webhook) { webhook.payload = "chosen"; return webhook; }';
      for (const fields of [
        { auth, batch: {} },
        { auth, transform, format: 'svix' as const },
      ]) {
        const { receiver, endpoint } = await hookline().subscriber(echo, fields);
        expect(await endpoint.read()).toMatchObject({ verified: true, condition: 'healthy' });
        expect(await verify(endpoint)).toMatchObject({ verified: true });

        const [request, ...others] = receiver.requests;
        expect(others).toEqual([]);
        expectSigned(request!, endpoint.secret);
        expect(request!.headers.authorization).toBe(`Basic ${btoa('a:b')}`);
        expect(JSON.parse(request!.body.toString())).toMatchObject({
          type: 'hookline.endpoint.challenge',
          data: { webhook_id: endpoint.id, challenge: request!.headers['webhook-challenge'] },
        });
      }
    });

    test('one that reflects the request gets no event and no test, and loses none once it echoes', async () => {
      const { tenant, receiver, endpoint } = await hookline().subscriber(reflect);
      const ids = [await tenant.post(), await tenant.post()];
      await hookline().consumed(endpoint.topic);

      expect(await verify(endpoint)).toMatchObject({
        verified: false,
        response_status: 200,
        diagnosis: { summary: expect.stringContaining('did not echo') },
      });
      expect((await endpoint.ping()).attempt.diagnosis!.summary).toContain('not verified');
      expect(await endpoint.read()).toMatchObject(UNVERIFIED);
      expect(await endpoint.delivery(ids[0]!)).toMatchObject({
        status: 'pending',
        hold: { reason: 'verification' },
      });
      expect(receiver.ids.map(isChallenge)).toEqual([true, true]);

      receiver.answer = (response, { headers }) => {
        const keyed = new Webhook(endpoint.secret).endpointVerificationResponse(
          headers['webhook-challenge'] ?? '',
        );
        response.writeHead(204, { 'Webhook-Challenge-Response': keyed }).end();
      };
      expect(await verify(endpoint)).toEqual({ verified: true, response_status: 204, diagnosis: null });
      await endpoint.allReach(ids, 'delivered');
    });

    test('an echo with an error status does not pass', async () => {
      const { endpoint } = await hookline().subscriber((response, { headers }) =>
        response.writeHead(404, { 'webhook-challenge-response': headers['webhook-challenge'] }).end(),
      );
      expect(await verify(endpoint)).toMatchObject({
        verified: false,
        diagnosis: { summary: expect.stringContaining('404') },
      });
    });

    test("a changed URL is challenged, and the former URL's late echo does not count for it", async () => {
      const { receiver, endpoint } = await hookline().subscriber(echo);
      receiver.answer = 200;
      expect(await endpoint.update({ url: `${receiver.url}/2` })).toMatchObject(UNVERIFIED);

      const gate = new Gate(echo);
      receiver.answer = gate.answer;
      const late = verify(endpoint);
      await receiver.received(3);
      await endpoint.update({ url: (await startReceiver()).url });
      gate.open();

      expect(await late).toMatchObject({
        verified: false,
        diagnosis: { summary: expect.stringContaining('changed') },
      });
      expect(await endpoint.read()).toMatchObject(UNVERIFIED);
      expect(await endpoint.update({ url: receiver.url })).toMatchObject({ verified: true });
    });

    test("only an operator's import or word stands in for the challenge", async () => {
      const { tenant, receiver, endpoint } = await hookline().subscriber();
      const importedBy = async (api: Hookline['api'], path: string) => {
        const webhooks = [{ tenant: tenant.name, url: receiver.url + path, events: ['*'], secret: 'theirs' }];
        const { data } = await api.call<{ data: { id: string }[] }>(200, 'POST', '/api/webhooks/import', {
          webhooks,
        });
        return api.call(200, 'GET', `/api/webhooks/${data[0]!.id}`);
      };
      const own = await issueKey(hookline(), 'admin', { tenant: tenant.name });
      expect(await importedBy(hookline().api, '/1')).toMatchObject({ data: { verified: true } });
      expect(await importedBy(own.api, '/2')).toMatchObject({ data: UNVERIFIED });
      expect(receiver.requests.map(({ path }) => path)).toEqual(['/hook', '/hook/2']);

      const { api } = await issuePortalToken(hookline(), tenant.name);
      expect(await api.call(200, 'PATCH', endpoint.path, { verified: true })).toMatchObject({
        data: UNVERIFIED,
      });
      expectProblem(await api.request('POST', `${endpoint.path}/verify`, { force: true }), 403, 'force');
      expect(await verify(endpoint, { force: true })).toMatchObject({ verified: true });
      expect(await endpoint.read()).toMatchObject({ verified: true });
    });

    test('a webhook from before the setting, or with no URL, needs no challenge', async () => {
      expect(await earlier.update(await earlier.read())).toMatchObject({ verified: true });
      const { endpoint } = await hookline().subscriber();
      expect(await endpoint.update({ destination: { type: 'pull' } })).toMatchObject({ verified: true });
    });

    test('turning the setting off lets what waited go', async () => {
      const { tenant, endpoint } = await hookline().subscriber();
      const id = await tenant.post();
      expect(await endpoint.read()).toMatchObject(UNVERIFIED);
      await hookline().start(['api']);
      await endpoint.reaches(id, 'delivered');
    });
  });
}
