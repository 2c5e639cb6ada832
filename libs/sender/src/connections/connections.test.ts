import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach, describe, expect, it } from '@jest/globals';
import { afterTest, cleanUp, httpReceiver, newSender, rawReceiver, until } from '../../test/fixtures.js';
import { AddressGuard } from '../addresses/address-guard.js';
import { RoundTrip } from '../http/round-trip.js';
import { Authorities } from '../tls/authorities.js';
import { ConnectionPool } from './connection-pool.js';
import { Dialer } from './dialer.js';
import { HostResolver } from '../addresses/host-resolver.js';
import { SecureContexts } from '../tls/secure-contexts.js';
import { parseTarget } from '../target.js';
import { TlsNegotiator } from '../tls/tls-negotiator.js';

const OK = 'HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n';
const HANG_UPS: [string, (socket: Socket) => unknown][] = [
  ['reset', (socket) => socket.resetAndDestroy()],
  ['closed', (socket) => socket.end()],
];

afterEach(cleanUp);

describe('connections', () => {
  it('are reused: 2,000 requests, 20 at a time, open 20', async () => {
    const receiver = await httpReceiver();
    const { post } = newSender();

    await Promise.all(
      Array.from({ length: 20 }, async (_, endpoint) => {
        for (let sent = 0; sent < 100; sent++) await post(`${receiver.url}/${endpoint}`);
      }),
    );

    expect(receiver.requests).toHaveLength(2000);
    expect(receiver.sockets).toHaveLength(20);
  });

  it('to one origin have no limit', async () => {
    const held: { end(): unknown }[] = [];
    const receiver = await httpReceiver((response) => {
      if (held.push(response) === 300) for (const each of held) each.end();
    });
    const { post } = newSender();

    const answers = await Promise.all(Array.from({ length: 300 }, () => post(receiver.url)));

    expect(answers.filter(({ status }) => status === 200)).toHaveLength(300);
  });

  it.each(HANG_UPS)(
    'that are %s on reuse are replaced by a new one, not an idle one',
    async (_how, hangUp) => {
      const receiver = await rawReceiver((socket, turn) => (turn === 1 ? socket.write(OK) : hangUp(socket)));
      const { post } = newSender();
      await Promise.all([post(receiver.url), post(receiver.url)]);

      expect(await post(receiver.url)).toMatchObject({ status: 200 });
      expect(receiver.sockets).toHaveLength(3);
    },
  );

  it.each(HANG_UPS)('that are %s when new are not tried again', async (_how, hangUp) => {
    let requests = 0;
    const receiver = await rawReceiver((socket) => (++requests === 1 ? socket.write(OK) : hangUp(socket)));
    const { post } = newSender();
    await post(receiver.url);

    expect(await post(receiver.url)).toMatchObject({ status: null, failure: 'connection' });
    expect(requests).toBe(3);
  });

  it('that break after the first byte of an answer are not tried again', async () => {
    const receiver = await rawReceiver((socket, turn) => (turn === 1 ? socket.write(OK) : socket.end('H')));
    const { post } = newSender();
    await post(receiver.url);

    expect(await post(receiver.url)).toMatchObject({ status: null, failure: 'connection' });
    expect(receiver.sockets).toHaveLength(1);
  });

  it('that the receiver closes just as they are reused lose no request', async () => {
    const idleMs = 20;
    const receiver = await rawReceiver((socket, turn) => {
      socket.write(OK);
      if (turn === 1) socket.setTimeout(idleMs, () => socket.destroy());
    });
    const { post } = newSender();

    for (let sent = 0; sent < 50; sent++) {
      expect(await post(receiver.url)).toMatchObject({ status: 200 });
      await sleep(idleMs - 2 + (sent % 5));
    }
  });

  it('that are refused say so, and work once the receiver is back', async () => {
    const { url, port, close } = await httpReceiver();
    const { post } = newSender();
    await close();

    expect(await post(url)).toMatchObject({
      failure: 'connection',
      error: 'The connection was refused (ECONNREFUSED).',
    });
    await httpReceiver(undefined, { port });
    expect(await post(url)).toMatchObject({ status: 200 });
  });

  it('and their origins are forgotten once they idle out or fail', async () => {
    const guard = new AddressGuard({ allowNetworks: ['127.0.0.1/32'], allowHttp: false });
    const negotiator = new TlsNegotiator(new SecureContexts(new Authorities(undefined)));
    const pool = new ConnectionPool(new Dialer(guard, new HostResolver([]), negotiator));
    afterTest(() => pool.close());
    const post = (url: string) =>
      new Promise((resolve) => {
        new RoundTrip(
          pool,
          parseTarget(url).origin,
          pool.useOf('acme'),
          { method: 'POST', path: '/' },
          false,
          resolve,
        ).start(30_000);
      });
    const hinting = await rawReceiver((socket) =>
      socket.write(OK.replace('\r\n', '$&Keep-Alive: timeout=2$&')),
    );
    const failing = await rawReceiver((socket, turn) => socket.write(turn === 1 ? OK : 'nonsense'));

    await Promise.all([post(hinting.url), post(hinting.url), post(failing.url)]);
    expect(pool.size.connections).toBeGreaterThan(0);
    await post(failing.url);

    await until(() => pool.size.connections === 0);
    expect(pool.size.origins).toBe(0);
    await hinting.allClosed();
  });
});
