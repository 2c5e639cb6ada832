import { gzipSync } from 'node:zlib';
import { beforeAll, expect, test } from '@jest/globals';
import { type Answer, type Hookline, startHookline } from '../harness/index.js';

let hookline: Hookline;

beforeAll(async () => {
  hookline = await startHookline({ HOOKLINE_RETRY_SCHEDULE: '200ms,200ms' });
});

const demandingAccept: Answer = (response, { headers }) =>
  response.writeHead(headers.accept ? 200 : 403).end();

test.concurrent.each([
  [undefined, '*/*', { name: 'Accept', value: '*/*', masked: false }],
  [{ accept: 'text/plain' }, 'text/plain', { name: 'accept', value: '********', masked: true }],
])('with the custom headers %j, a request has Accept: %s and is shown so', async (headers, accept, shown) => {
  const { tenant, receiver, endpoint } = await hookline.subscriber(demandingAccept, { headers });
  const id = await tenant.post();

  await endpoint.reaches(id, 'delivered');
  expect(receiver.requests.map((request) => request.headers.accept)).toEqual([accept]);
  const sent = await endpoint.sentRequest(id);
  expect(sent.exact).toBe(true);
  expect(sent.headers.filter(({ name }) => name.toLowerCase() === 'accept')).toEqual([shown]);
});

test.concurrent('Retry-After is obeyed beside a cookie with control bytes, which is kept', async () => {
  const cookie = 'visid=a\x01b\x00c';
  const { tenant, endpoint } = await hookline.subscriber((response) =>
    response.socket!.end(`HTTP/1.1 429 Slow\r\nSet-Cookie: ${cookie}\r\nRetry-After: 60\r\n\r\n`),
  );

  const { next_attempt_at, attempts } = await endpoint.reaches(await tenant.post(), 'retrying');

  expect(Date.parse(next_attempt_at!) - Date.parse(attempts[0]!.attempted_at)).toBeGreaterThanOrEqual(60_000);
  expect(attempts[0]!.response_headers).toContainEqual({ name: 'set-cookie', value: cookie });
});

test.concurrent('an answer in gzipped ISO-8859-1 can be read', async () => {
  const headers = { 'content-type': 'text/plain; charset=ISO-8859-1', 'content-encoding': 'gzip' };
  const { tenant, endpoint } = await hookline.subscriber((response) =>
    response.writeHead(400, headers).end(gzipSync(Buffer.from('Ungültige Größe', 'latin1'))),
  );

  const { attempts } = await endpoint.reaches(await tenant.post(), 'dead');

  expect(attempts).toMatchObject([{ response_excerpt: 'Ungültige Größe', response_truncated: false }]);
});

test('a success from before requests had Accept is shown without it', async () => {
  const { tenant, endpoint } = await hookline.subscriber();
  const id = await tenant.post();
  await endpoint.reaches(id, 'delivered');

  await hookline.sql('UPDATE sender_traits SET sends_accept = false');

  const { exact, headers } = await endpoint.sentRequest(id);
  expect(exact).toBe(true);
  expect(headers.map(({ name }) => name)).not.toContain('Accept');
});
