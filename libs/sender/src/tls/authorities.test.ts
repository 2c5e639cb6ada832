import { afterEach, describe, expect, it } from '@jest/globals';
import { InvalidSettings } from '#core';
import { authority, certificateFor, selfSignedCertificate } from '../../test/certificate.js';
import { afterTest, cleanUp, fileWith, newSender, tlsReceiver } from '../../test/fixtures.js';

afterEach(cleanUp);

async function untrustedReceiver(issuerName: string) {
  const issuer = await authority(issuerName);
  return { ...(await tlsReceiver(await certificateFor('127.0.0.1', issuer))), cert: issuer.cert };
}

describe('HOOKLINE_CA_FILE', () => {
  it('adds to NODE_EXTRA_CA_CERTS, also for an endpoint with a client certificate', async () => {
    const receivers = await Promise.all(['First', 'Second', 'Extra', 'Unknown'].map(untrustedReceiver));
    const [first, second, extra] = receivers.map(({ cert }) => cert);
    const before = process.env;
    afterTest(() => (process.env = before));
    process.env = { ...before, NODE_EXTRA_CA_CERTS: fileWith(extra!) };
    const { post } = newSender({ caFile: fileWith(`# Ours\n${first!}\n# Theirs\n${second!}`) });

    for (const tls of [undefined, await selfSignedCertificate('acme')]) {
      const answers = await Promise.all(receivers.map(({ url }) => post(url, { tls })));
      expect(answers.map(({ status, failure }) => status ?? failure)).toEqual([200, 200, 200, 'tls']);
    }
  });

  it("does not reach another sender's trust", async () => {
    const { url, cert } = await untrustedReceiver('Ours');

    expect(await newSender({ caFile: fileWith(cert) }).post(url)).toMatchObject({ status: 200 });
    expect(await newSender().post(url)).toMatchObject({ failure: 'tls' });
  });

  it.each([
    ['cannot be read (ENOENT)', () => `${fileWith('')}.missing`],
    ['is not a PEM certificate', () => fileWith('hello')],
    ['holds a damaged certificate', () => fileWith('-----BEGIN CERTIFICATE-----\nMIIB\n')],
  ])('is refused with a file that %s', (reason, file) => {
    const start = () => newSender({ caFile: file() });

    expect(start).toThrow(InvalidSettings);
    expect(start).toThrow(`HOOKLINE_CA_FILE names a file that ${reason}.`);
  });
});
