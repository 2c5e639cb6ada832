import { afterEach, describe, expect, it } from '@jest/globals';
import { cleanUp, httpReceiver, newSender, stubDns, until } from '../../test/fixtures.js';

afterEach(cleanUp);

describe('a request', () => {
  it('carries the bytes and the header names as given, and adds none of its own choosing', async () => {
    const receiver = await httpReceiver();
    const body = Buffer.from(' { "b": "café 😀" }\n');
    const headers = { 'X-Webhook-Id': 'evt_1', 'webhook-id': 'evt_1', 'Content-Type': 'application/json' };

    const answer = await newSender().post(`${receiver.url}/in?a=1%202#part`, { headers, body });

    expect(answer).toEqual({
      status: 200,
      failure: null,
      error: null,
      retryAfter: null,
      headers: expect.objectContaining({ 'content-length': '0' }),
      excerpt: null,
      truncated: false,
    });
    const request = receiver.requests[0]!;
    expect([request.method, request.url, request.body]).toEqual(['POST', '/in?a=1%202', body]);
    expect(request.rawHeaders).toEqual([
      ...['host', `127.0.0.1:${receiver.port}`, 'connection', 'keep-alive'],
      ...Object.entries(headers).flat(),
      ...['content-length', String(body.length)],
    ]);
  });

  it('refuses a URL with credentials, and does not repeat them', async () => {
    const receiver = await httpReceiver();

    const answer = await newSender().post(`http://ann:hunter2@127.0.0.1:${receiver.port}/`);

    expect(answer).toMatchObject({
      failure: 'blocked',
      error: 'The URL must not hold a user name or password, since it is not kept secret.',
    });
    expect(receiver.requests).toEqual([]);
  });

  it('uses punycode for the lookup and the Host header', async () => {
    const receiver = await httpReceiver();
    const dns = await stubDns(() => ['127.0.0.1']);

    await newSender({ dnsServers: [dns.address] }).post(`http://bücher.test:${receiver.port}/in`);

    expect(new Set(dns.queries)).toEqual(new Set(['xn--bcher-kva.test']));
    expect(receiver.requests[0]!.headers.host).toBe(`xn--bcher-kva.test:${receiver.port}`);
  });

  it('that cannot be sent gets an answer that quotes none of it', async () => {
    const receiver = await httpReceiver();
    const { post } = newSender();

    expect(await post('http://ann:secret@')).toMatchObject({
      failure: 'blocked',
      error: 'The URL is not valid.',
    });
    expect(await post(receiver.url, { headers: { 'X-Token': 'secret\r\nMore: 1' } })).toMatchObject({
      status: null,
      error: 'The request has a header that cannot be sent.',
    });
    expect(receiver.requests).toHaveLength(0);
  });

  it('ends when the sender closes, and none starts afterwards', async () => {
    const receiver = await httpReceiver(() => undefined);
    const { sender, post } = newSender();
    const inFlight = post(receiver.url);
    await until(() => receiver.requests.length === 1);

    await sender.close();

    const closed = { failure: 'connection', error: 'The sender was closed.' };
    expect([await inFlight, await post(receiver.url)]).toMatchObject([closed, closed]);
    await receiver.allClosed();
  });
});
