import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { promisify } from 'node:util';
import { expect, test } from '@jest/globals';
import { selfSignedCertificate } from '../../libs/sender/test/certificate.js';
import { CLI, expectSigned, installHookline, startReceiver } from '../harness/index.js';

test('deliveries still verify after the old encryption key is removed, which is refused until then', async () => {
  const hookline = await installHookline();
  const { api, settings } = hookline;
  const oldKey = settings.HOOKLINE_ENCRYPTION_KEY!;
  const forgotten = await hookline.start(['api']);
  const tls = await selfSignedCertificate('127.0.0.1');
  const receiver = await startReceiver(200, { tls });
  const tenant = hookline.tenant();
  const fields = { headers: { 'X-Token': 'let me in' }, tls: { ca: tls.cert } };
  const endpoint = await tenant.subscribe(receiver.url, fields);
  const staged = await api.call<{ data: { secret: string } }>(200, 'POST', `${endpoint.path}/secret/stage`);
  await (await tenant.subscribe(receiver.url)).delete();

  settings.HOOKLINE_ENCRYPTION_KEY = randomBytes(24).toString('hex');
  const tooEarly = promisify(execFile)(process.execPath, [CLI, 'serve'], { env: settings, timeout: 60_000 });
  await expect(tooEarly).rejects.toMatchObject({
    code: 1,
    stderr: expect.stringContaining('give the old one as HOOKLINE_OLD_ENCRYPTION_KEY'),
  });
  const changingOver = await hookline.start(['api'], { HOOKLINE_OLD_ENCRYPTION_KEY: oldKey });
  const rotateAt = ({ url }: { url: string }) =>
    fetch(`${url}/api/encryption/rotate`, {
      method: 'POST',
      headers: { authorization: `Bearer ${hookline.adminKey}` },
    });
  expect(await (await rotateAt(changingOver)).json()).toEqual({ data: { webhooks: 1 } });
  // A process that has only the old key must not make it the database's again.
  expect((await rotateAt(forgotten)).status).toBe(409);
  await hookline.stop();
  await hookline.start();

  await endpoint.reaches(await tenant.post(), 'delivered');
  await api.call(200, 'POST', `${endpoint.path}/secret/activate`);
  await endpoint.ping();
  const [whileStaged, activated] = receiver.requests;
  expectSigned(whileStaged!, endpoint.secret);
  expectSigned(activated!, staged.data.secret);
  expect(receiver.requests.map(({ headers }) => headers['x-token'])).toEqual(['let me in', 'let me in']);
});
