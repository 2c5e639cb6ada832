import assert from 'node:assert';
import { createServer } from 'node:https';
import { TLSSocket } from 'node:tls';
import { afterEach, describe, expect, it } from '@jest/globals';
import { authority, certificateFor, selfSignedCertificate } from '../../test/certificate.js';
import {
  cleanUp,
  fileWith,
  httpReceiver,
  listen,
  newSender,
  stubDns,
  tlsReceiver,
} from '../../test/fixtures.js';

afterEach(cleanUp);

/** Answers with the name that the client asked for and whether it resumed a session. */
async function httpsReceiver(hostname: string) {
  const { key, cert } = await selfSignedCertificate(hostname);
  const server = createServer({ key, cert }, (request, response) => {
    const { socket } = request;
    assert(socket instanceof TLSSocket);
    if (request.url === '/close') response.setHeader('connection', 'close');
    response.end(`${String(socket.servername)} ${socket.isSessionReused() ? 'resumed' : 'new'}`);
  });
  return { ...(await listen(server)), cert };
}

async function postTrusting(ca: string) {
  const dns = await stubDns(() => ['127.0.0.1']);
  return newSender({ dnsServers: [dns.address], caFile: fileWith(ca) }).post;
}

describe('TLS', () => {
  it('names the host, keeps its connection, and resumes its session on the next', async () => {
    const { port, cert, sockets } = await httpsReceiver('hooks.acme.test');
    const post = await postTrusting(cert);

    const seen = [];
    for (const path of ['/', '/close', '/']) {
      seen.push((await post(`https://hooks.acme.test:${port}${path}`)).excerpt?.toString());
    }

    expect(seen).toEqual(['hooks.acme.test new', 'hooks.acme.test new', 'hooks.acme.test resumed']);
    expect(sockets).toHaveLength(2);
  });

  it('accepts a certificate for an IP address', async () => {
    const { port, cert } = await httpsReceiver('127.0.0.1');
    const post = await postTrusting(cert);

    expect(await post(`https://127.0.0.1:${port}/`)).toMatchObject({ status: 200 });
  });

  it('refuses a trusted certificate for another name, every time', async () => {
    const { port, cert } = await httpsReceiver('other.test');
    const post = await postTrusting(cert);
    expect(await post(`https://other.test:${port}/`)).toMatchObject({ status: 200 });

    for (const host of ['hooks.acme.test', 'hooks.acme.test', '127.0.0.1']) {
      expect(await post(`https://${host}:${port}/`)).toMatchObject({
        failure: 'tls',
        error: `${host} has a certificate for another name (ERR_TLS_CERT_ALTNAME_INVALID).`,
      });
    }
  });

  it('refuses an untrusted certificate', async () => {
    const receiver = await httpsReceiver('localhost');

    expect(await newSender().post(`https://localhost:${receiver.port}/`)).toMatchObject({
      status: null,
      failure: 'tls',
      error: 'localhost has a self-signed certificate (DEPTH_ZERO_SELF_SIGNED_CERT).',
    });
    await receiver.allClosed();
  });

  it.each([
    ['without its intermediate', ['leaf'], 'root', /^Serve the full chain/],
    ['with its root but no intermediate', ['leaf', 'root'], 'root', /^Serve the full chain/],
    ['under an unknown root', ['leaf', 'issuer'], 'stranger', /add your own authority/],
    ['with its unknown root', ['leaf', 'issuer', 'root'], 'stranger', /add your own authority/],
  ] as const)('gives the advice that fits a certificate served %s', async (_how, served, trusted, advice) => {
    const [root, stranger] = [await authority('Root'), await authority('Stranger')];
    const issuer = await authority('Issuer', root);
    const all = { root, stranger, issuer, leaf: await certificateFor('127.0.0.1', issuer) };
    const cert = served.map((name) => all[name].cert).join('\n');
    const { url } = await tlsReceiver({ key: all.leaf.key, cert });
    const ca = all[trusted].cert;

    const answers = [await newSender().post(url, { tls: { ca } }), await (await postTrusting(ca))(url)];

    for (const { failure, diagnosis } of answers) {
      expect(failure).toBe('tls');
      expect(diagnosis?.advice).toMatch(advice);
    }
  });

  const past = { notBeforeDate: new Date('2020-01-01T12:00Z'), notAfterDate: new Date('2021-05-03T12:00Z') };
  const future = {
    notBeforeDate: new Date('2048-02-01T12:00Z'),
    notAfterDate: new Date('2049-01-01T12:00Z'),
  };

  it.each([
    [past, undefined, 'The certificate of 127.0.0.1 expired on 3 May 2021.'],
    [undefined, past, 'A certificate in the chain of 127.0.0.1 expired on 3 May 2021.'],
    [future, undefined, 'The certificate of 127.0.0.1 is not valid until 1 February 2048.'],
    [undefined, future, 'A certificate in the chain of 127.0.0.1 is not valid until 1 February 2048.'],
  ])(
    'refuses a certificate that is out of date, and tells the date (%#)',
    async (ofLeaf, ofIssuer, summary) => {
      const root = await authority('Root');
      const issuer = await authority('Issuer', root, ofIssuer);
      const { key, cert } = await certificateFor('127.0.0.1', issuer, ofLeaf);
      const receiver = await tlsReceiver({ key, cert: `${cert}\n${issuer.cert}` });
      const post = await postTrusting(root.cert);

      for (const { failure, diagnosis } of [await post(receiver.url), await post(receiver.url)]) {
        expect(failure).toBe('tls');
        expect(diagnosis?.summary).toBe(summary);
      }
      expect(receiver.seen).toEqual([]);
    },
  );

  it('fails on a port that speaks plain HTTP', async () => {
    const { port } = await httpReceiver();

    const answer = await newSender().post(`https://127.0.0.1:${port}/`);

    expect(answer.failure).toBe('tls');
    expect(answer.error).toContain('did not complete the TLS handshake');
  });
});
