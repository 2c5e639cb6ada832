import { createPrivateKey } from 'node:crypto';
import { afterEach, describe, expect, it } from '@jest/globals';
import { authority, certificateFor, selfSignedCertificate } from '../../test/certificate.js';
import { cleanUp, fileWith, httpReceiver, newSender, tlsReceiver } from '../../test/fixtures.js';
import type { TlsSettings } from '../index.js';

afterEach(cleanUp);

const root = await authority('Root');
const issuer = await authority('Issuer', root);
const server = await certificateFor('127.0.0.1', root);
const [acme, globex] = [await certificateFor('acme', root), await certificateFor('globex', root)];
const stranger = await selfSignedCertificate('stranger');
const ca = root.cert;
const DEMANDING = { ...server, ca, requestCert: true };

describe("an endpoint's authority", () => {
  it('lends neither its connection nor its session to other settings', async () => {
    const { url, seen } = await tlsReceiver(server);
    const { post } = newSender();

    for (const path of ['/close', '/']) {
      expect(await post(url + path, { tls: { ca } })).toMatchObject({ status: 200 });
      for (const tls of [undefined, {}, acme, { ca: stranger.cert }]) {
        expect(await post(url, { tls })).toMatchObject({ failure: 'tls' });
      }
    }
    expect(seen.map(({ resumed }) => resumed)).toEqual([false, true]);
  });

  it("replaces the installation's", async () => {
    const { url } = await tlsReceiver(server);
    const { post } = newSender({ caFile: fileWith(ca) });

    expect(await post(url)).toMatchObject({ status: 200 });
    expect(await post(url, { tls: { ca: stranger.cert } })).toMatchObject({ failure: 'tls' });
    expect(await post(url, { tls: { ca: '' } })).toMatchObject({
      failure: 'tls',
      error: "The endpoint's tls.ca is not a PEM certificate.",
    });
  });

  it('may be an intermediate one', async () => {
    const { url } = await tlsReceiver(await certificateFor('127.0.0.1', issuer));

    expect(await newSender().post(url, { tls: { ca: issuer.cert } })).toMatchObject({ status: 200 });
  });

  it('means nothing to plain HTTP', async () => {
    const { url } = await httpReceiver();

    expect(await newSender().post(url, { tls: { ca } })).toMatchObject({ status: 200 });
  });
});

describe.each(['TLSv1.2', 'TLSv1.3'] as const)('in %s, a client certificate', (maxVersion) => {
  it('is used by its own endpoint only, and equal settings share a connection', async () => {
    const { url, seen, sockets } = await tlsReceiver({ ...DEMANDING, maxVersion, rejectUnauthorized: false });
    const { post } = newSender();

    for (const path of ['/', '/close', '/']) {
      for (const client of [acme, globex, {}]) await post(url + path, { tls: { ca, ...client } });
    }

    const round = ['CN=acme', 'CN=globex', undefined];
    expect(seen.map(({ client }) => client)).toEqual([...round, ...round, ...round]);
    expect(sockets).toHaveLength(6);
  });

  it.each([
    ['missing', {}, /^127\.0\.0\.1 .*(requires?|asked for) a client certificate/],
    ['wrong', stranger, /^127\.0\.0\.1 hung up .* did not accept the client certificate/],
  ])('that is %s is a TLS failure, every time', async (_how, client, error) => {
    const { url, seen } = await tlsReceiver({ ...DEMANDING, maxVersion });
    const { post } = newSender();

    for (const bytes of [2, 2, 2, 1_000_000, 1_000_000]) {
      expect(await post(url, { tls: { ca, ...client }, body: Buffer.alloc(bytes) })).toMatchObject({
        status: null,
        failure: 'tls',
        error: expect.stringMatching(error),
      });
    }
    expect(seen).toEqual([]);
  });

  it('that is missing is a TLS failure without any TLS settings too', async () => {
    const { url } = await tlsReceiver({ ...DEMANDING, maxVersion });

    expect(await newSender({ caFile: fileWith(ca) }).post(url)).toMatchObject({
      failure: 'tls',
      error: expect.stringMatching(/requires? a client certificate.*_ALERT_/),
    });
  });

  it('is not blamed by a receiver that never asked for it', async () => {
    const receiver = await tlsReceiver({ ...server, maxVersion });
    receiver.server.on('request', ({ socket }) => socket.destroy());

    expect(await newSender().post(receiver.url, { tls: { ca, ...acme } })).toMatchObject({
      failure: 'connection',
    });
  });
});

describe('pasted PEM', () => {
  it.each<[string, (pem: string) => string]>([
    ['CRLF', (pem) => pem.replaceAll('\n', '\r\n')],
    ['text around it', (pem) => `\uFEFFBag Attributes\n  friendlyName: my-key\n${pem}\nThe end`],
    ['indentation', (pem) => pem.replace(/^/gm, '    ')],
    ['spaces for line breaks', (pem) => pem.replaceAll('\n', ' ')],
  ])('works with %s, and as a chain', async (_how, paste) => {
    const { url, seen } = await tlsReceiver(DEMANDING);
    const { sender, post } = newSender();
    const { cert, key } = await certificateFor('acme', issuer);
    const tls = { ca: paste(stranger.cert + ca), cert: paste(cert + issuer.cert), key: paste(key) };

    expect(sender.refusalOfTls(tls)).toBeUndefined();
    expect(await post(url, { tls })).toMatchObject({ status: 200 });
    expect(seen).toMatchObject([{ client: 'CN=acme' }]);
  });
});

describe('TLS settings at registration', () => {
  const keyAs = (type: 'pkcs8' | 'sec1', encryption = {}) =>
    createPrivateKey(acme.key)
      .export({ type, format: 'pem', ...encryption })
      .toString();
  const encryption = { cipher: 'aes-256-cbc', passphrase: 'secret' };
  const bothInOne = `${acme.key}\n${acme.cert}`;

  it.each<[string, TlsSettings]>([
    ['nothing', {}],
    ['a key in the older form', { cert: acme.cert, key: keyAs('sec1') }],
    ['one file as both certificate and key', { cert: bothInOne, key: bothInOne }],
  ])('may be %s', (_what, tls) => {
    expect(newSender().sender.refusalOfTls(tls)).toBeUndefined();
  });

  it.each<[string, string, TlsSettings]>([
    ['ca', 'is not a PEM certificate', { ca: 'hello' }],
    ['ca', 'is not a PEM certificate', { ca: acme.key }],
    ['ca', 'holds a damaged certificate', { ca: ca + issuer.cert.slice(0, 200) }],
    ['cert', 'is not a PEM certificate', { cert: acme.key, key: acme.cert }],
    ['cert', 'is required with a key', { key: acme.key }],
    ['cert', "must start with the key's own certificate", { cert: ca + acme.cert, key: acme.key }],
    ['key', 'is required with a certificate', { cert: acme.cert }],
    ['key', 'is not a PEM private key', { cert: acme.cert, key: '' }],
    ['key', 'is not a PEM private key', { cert: acme.cert, key: acme.key.slice(0, 100) }],
    ['key', 'does not match the certificate', { cert: acme.cert, key: globex.key }],
    ['key', 'must not be encrypted with a passphrase', { cert: acme.cert, key: keyAs('pkcs8', encryption) }],
    ['key', 'must not be encrypted with a passphrase', { cert: acme.cert, key: keyAs('sec1', encryption) }],
  ])('are refused when %s %s', (field, message, tls) => {
    expect(newSender().sender.refusalOfTls(tls)).toEqual({ field, message });
  });
});
