import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, beforeEach, expect, it } from '@jest/globals';
import { Sender } from '#sender';
import { TokenServer } from './token-server.js';

interface Asked {
  authorization: string | undefined;
  form: URLSearchParams;
}

const senderTo = (allowNetworks: string[]) =>
  new Sender({ allowNetworks, allowHttp: true, dnsServers: [], proxyUrl: undefined, caFile: undefined });
const sender = senderTo(['127.0.0.1/32']);

let asked: Asked[];
let respond: (asked: Asked) => [status: number, body: string];
const server = createServer((request, response) => {
  void text(request).then((form) => {
    asked.push({ authorization: request.headers.authorization, form: new URLSearchParams(form) });
    const [status, body] = respond(asked.at(-1)!);
    response.writeHead(status).end(body);
  });
});

beforeAll(() => once(server.listen(0, '127.0.0.1'), 'listening'));
beforeEach(() => void (asked = []));
afterAll(async () => {
  await sender.close();
  server.close();
});

function tokenServer(through = sender): TokenServer {
  const token_url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/token`;
  const client = { type: 'oauth2' as const, token_url, client_id: 'id', client_secret: 'a+b c' };
  const order = { client, tenant: 't', receiverOrigin: '', tls: null, userAgent: 'test', timeoutMs: 60_000 };
  return new TokenServer(order, through);
}

it.each([
  ['{"access_token":"t","token_type":"Bearer","expires_in":60}', 60_000],
  ['{"access_token":"t","token_type":"bearer","expires_in":"3599"}', 3_599_000],
  ['\uFEFF{"access_token":"t","token_type":"BearerToken"}', 600_000],
  ['{"access_token":"t","expires_in":0}', 600_000],
  ['{"access_token":"t","expires_in":"soon"}', 600_000],
  ['{"access_token":"t","expires_in":1e300}', 86_400_000],
  ['access_token=t&token_type=bearer&expires_in=5', 5000],
])('reads %s', async (body, lifetimeMs) => {
  respond = () => [200, body];
  expect(await tokenServer().requestToken()).toEqual({ value: 't', lifetimeMs });
});

it.each([
  [200, '<html>Sign in</html>', 'oauth.bad_response'],
  [200, 'null', 'oauth.bad_response'],
  [200, '{"access_token":7}', 'oauth.bad_response'],
  [200, '{"access_token":"t\\r\\nX: y"}', 'oauth.bad_response'],
  [200, '{"access_token":"tö"}', 'oauth.bad_response'],
  [200, '{"access_token":"t","token_type":"DPoP"}', 'oauth.bad_response'],
  [302, '', 'oauth.bad_response'],
  [200, '{"error":"invalid_client"}', 'oauth.credentials'],
  [401, '{"error":"a+b c","error_description":"a+b c is wrong"}', 'oauth.credentials'],
  [400, '{"error":"invalid_scope"}', 'oauth.rejected'],
  [404, '', 'oauth.rejected'],
  [429, '', 'oauth.unavailable'],
  [500, '', 'oauth.unavailable'],
])('takes %i %s for %s, and keeps none of its words', async (status, body, code) => {
  respond = () => [status, body];
  const { failure } = await tokenServer().requestToken();
  expect(failure?.code).toBe(code);
  expect(JSON.stringify(failure)).not.toContain('a+b c');
});

it.each<[string, (asked: Asked) => boolean, number]>([
  ['encoded Basic', ({ authorization }) => authorization === `Basic ${btoa('id:a%2Bb+c')}`, 1],
  ['the form', ({ authorization, form }) => !authorization && form.get('client_secret') === 'a+b c', 2],
  ['plain Basic', ({ authorization }) => authorization === `Basic ${btoa('id:a+b c')}`, 3],
])('finds that a server takes only %s, and remembers it', async (_, isRight, tries) => {
  respond = (request) =>
    isRight(request) ? [200, '{"access_token":"t"}'] : [400, '{"error":"invalid_request"}'];
  const tokens = tokenServer();
  expect([await tokens.requestToken(), await tokens.requestToken()]).toMatchObject([
    { value: 't' },
    { value: 't' },
  ]);
  expect(asked).toHaveLength(tries + 1);
});

it('blames the credentials if the one way that the server understands gets invalid_client', async () => {
  respond = ({ authorization }) => [
    400,
    `{"error":"${authorization ? 'invalid_request' : 'invalid_client'}"}`,
  ];
  expect((await tokenServer().requestToken()).failure?.code).toBe('oauth.credentials');
});

it('sends nothing to an address that the guard does not allow', async () => {
  const strict = senderTo([]);
  expect((await tokenServer(strict).requestToken()).failure?.code).toBe('blocked.token_url');
  expect(asked).toEqual([]);
  await strict.close();
});
