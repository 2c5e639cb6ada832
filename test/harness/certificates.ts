import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { authority, certificateFor, type KeyAndCertificate } from '../../libs/sender/test/certificate.js';
import { temporaryDirectory } from './servers.js';

export interface Identity extends KeyAndCertificate {
  certFile: string;
  keyFile: string;
}

/** `stranger` is a client of `otherCa`. The server and the client are of `ca`. */
export type Certificates = Record<'ca' | 'otherCa' | 'server' | 'client' | 'stranger', Identity>;

export async function issueCertificates(serverName: string): Promise<Certificates> {
  const directory = await temporaryDirectory();
  async function save(name: string, pair: KeyAndCertificate): Promise<Identity> {
    const [certFile, keyFile] = [join(directory, `${name}.crt`), join(directory, `${name}.key`)];
    await Promise.all([writeFile(certFile, pair.cert), writeFile(keyFile, pair.key)]);
    return { ...pair, certFile, keyFile };
  }
  const [ca, otherCa] = [await authority('Test CA'), await authority('Other CA')];
  return {
    ca: await save('ca', ca),
    otherCa: await save('other-ca', otherCa),
    server: await save('server', await certificateFor(serverName, ca)),
    client: await save('client', await certificateFor('hookline', ca)),
    stranger: await save('stranger', await certificateFor('hookline', otherCa)),
  };
}
