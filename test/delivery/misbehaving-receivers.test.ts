import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import type { Server } from 'node:https';
import type { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline, Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { selfSignedCertificate } from '../../libs/sender/test/certificate.js';
import {
  type Answer,
  eventually,
  type Hookline,
  inTurn,
  onCleanup,
  reply,
  type Resolver,
  startHookline,
  startReceiver,
  startResolver,
} from '../harness/index.js';

const TIMEOUT_MS = 2000;
const MB = 1024 * 1024;
const trusted = await selfSignedCertificate('secure.acme.test');
let hookline: Hookline;
let resolver: Resolver;

beforeAll(async () => {
  const directory = await mkdtemp(join(tmpdir(), 'hookline-test-'));
  onCleanup(() => rm(directory, { recursive: true }));
  await writeFile(join(directory, 'ca.pem'), trusted.cert);
  resolver = await startResolver();
  hookline = await startHookline({
    HOOKLINE_TIMEOUT: `${TIMEOUT_MS}ms`,
    // Enough steps that a delivery outlasts the fault which a test removes.
    HOOKLINE_RETRY_SCHEDULE: Array(30).fill('500ms').join(','),
    HOOKLINE_DNS_SERVERS: resolver.address,
    NODE_EXTRA_CA_CERTS: join(directory, 'ca.pem'),
  });
});

describe('answers', () => {
  test.concurrent.each([301, 302, 303, 307, 308])(
    'a %i is a failure, and is not followed',
    async (status) => {
      const { tenant, receiver, endpoint } = await hookline.subscriber(
        inTurn(reply(status, { location: '/moved' }), 200),
      );

      const { attempts } = await endpoint.reaches(await tenant.publish(), 'delivered');
      expect(attempts.map((attempt) => attempt.response_status)).toEqual([status, 200]);
      expect(receiver.requests.map((request) => request.path)).toEqual(['/hook', '/hook']);
    },
  );

  test.concurrent('an answer that drips without end is cut off at the deadline and retried', async () => {
    let closed = false;
    const drip: Answer = (response) => {
      response.writeHead(500).flushHeaders();
      const timer = setInterval(() => response.write('.'), 200);
      response.on('close', () => {
        clearInterval(timer);
        closed = true;
      });
    };
    const { tenant, endpoint } = await hookline.subscriber(inTurn(drip, 200));

    const { attempts } = await endpoint.reaches(await tenant.publish(), 'delivered');
    expect(attempts).toHaveLength(2);
    expect(attempts[0]!.duration_ms).toBeLessThan(TIMEOUT_MS * 3);
    expect(closed).toBe(true);
  });

  test.concurrent.each([
    { status: 200, statuses: [200] },
    { status: 500, statuses: [500, 200] },
  ])(
    'a $status with a 200 MB body is left unread, but for a marked excerpt',
    async ({ status, statuses }) => {
      let sent = 0;
      function* megabytes() {
        for (; sent < 200 * MB; sent += MB) yield Buffer.alloc(MB, 'x');
      }
      const flood: Answer = (response) =>
        pipeline(
          Readable.from(megabytes(), { objectMode: false }),
          response.writeHead(status),
          () => undefined,
        );
      const { tenant, endpoint } = await hookline.subscriber(inTurn(flood, 200));

      const { attempts } = await endpoint.reaches(await tenant.publish(), 'delivered');
      expect(attempts.map((attempt) => attempt.response_status)).toEqual(statuses);
      expect(attempts[0]).toMatchObject({ response_excerpt: 'x'.repeat(4096), response_truncated: true });
      // What the kernel's buffers take; Hookline can't hold what it never read.
      expect(sent).toBeLessThan(32 * MB);
    },
  );
});

describe('connections', () => {
  test.concurrent('events that race with the closing of an idle socket all arrive', async () => {
    const idleMs = 60;
    const { tenant, receiver, endpoint } = await hookline.subscriber();
    receiver.server.setTimeout(idleMs, (socket: Socket) => socket.destroy());

    const ids: string[] = [];
    for (let n = 0; n < 50; n++) {
      ids.push(await tenant.publish());
      await sleep(idleMs - 10 + (n % 20));
    }

    await endpoint.allReach(ids, 'delivered');
    expect(new Set(receiver.ids)).toEqual(new Set(ids));
    expect(await endpoint.read()).toMatchObject({ active: true });
  });

  test.concurrent('2,000 events, 20 at a time, share a few dozen connections', async () => {
    const { tenant, receiver } = await hookline.subscriber();

    for (let published = 20; published <= 2000; published += 20) {
      await tenant.publishMany(20);
      await receiver.received(published);
    }

    expect(receiver.connections).toBeLessThanOrEqual(48);
  });

  test.concurrent(
    'a refused connection is logged as such, and retried until the receiver is back',
    async () => {
      const { tenant, receiver, endpoint } = await hookline.subscriber();
      await receiver.close();
      const id = await tenant.publish();
      await endpoint.reaches(id, 'retrying');

      await receiver.listen();
      const { attempts } = await endpoint.reaches(id, 'delivered');
      expect(attempts[0]).toMatchObject({
        failure: 'connection',
        response_status: null,
        error: expect.any(String),
      });
    },
  );

  test.concurrent(
    'an untrusted certificate is logged as such, and retried until it is replaced',
    async () => {
      resolver.names.set('secure.acme.test', () => ['127.0.0.1']);
      const receiver = await startReceiver(200, { tls: await selfSignedCertificate('secure.acme.test') });
      const tenant = hookline.tenant();
      const endpoint = await tenant.subscribe(receiver.urlAt('secure.acme.test'));
      const id = await tenant.publish();
      await endpoint.reaches(id, 'retrying');
      expect(receiver.requests).toEqual([]);

      (receiver.server as Server).setSecureContext(trusted);
      const { attempts } = await endpoint.reaches(id, 'delivered');
      expect(attempts[0]).toMatchObject({ failure: 'tls', response_status: null, error: expect.any(String) });
    },
  );
});

describe('names', () => {
  test.concurrent('a failed lookup is logged as such, and retried until the name resolves', async () => {
    const receiver = await startReceiver();
    const tenant = hookline.tenant();
    const endpoint = await tenant.subscribe(receiver.urlAt('hooks.acme.test'));
    const id = await tenant.publish();
    await endpoint.reaches(id, 'retrying');

    resolver.names.set('hooks.acme.test', () => ['127.0.0.1']);
    const { attempts } = await endpoint.reaches(id, 'delivered');
    expect(attempts[0]).toMatchObject({ failure: 'dns', response_status: null, error: expect.any(String) });
  });

  test.concurrent('lookups that hang hold up no other host, and end by the deadline', async () => {
    const receiver = await startReceiver();
    const [slow, fast] = [hookline.tenant(), hookline.tenant()];
    const slowNames = Array.from({ length: 20 }, (_, n) => `host${n}.slow.test`);
    const slowEndpoints = await Promise.all(slowNames.map((name) => slow.subscribe(receiver.urlAt(name))));
    const fastEndpoint = await fast.subscribe(receiver.urlAt('fast.acme.test'));
    for (const name of slowNames) resolver.names.set(name, () => new Promise(() => undefined));
    resolver.names.set('fast.acme.test', () => ['127.0.0.1']);

    const slowId = await slow.publish();
    await eventually(() => expect(resolver.queries).toEqual(expect.arrayContaining(slowNames)));
    expect(await fastEndpoint.reaches(await fast.publish(), 'delivered')).toMatchObject({ attempt_count: 1 });

    for (const endpoint of slowEndpoints) {
      const [attempt] = (await endpoint.reaches(slowId, 'retrying')).attempts;
      expect(attempt!.failure).toMatch(/^(timeout|dns)$/);
      expect(attempt!.duration_ms).toBeLessThan(TIMEOUT_MS * 3);
    }
  });

  test.concurrent('an international name is looked up and sent as Punycode', async () => {
    resolver.names.set('xn--bcher-kva.test', () => ['127.0.0.1']);
    const receiver = await startReceiver();
    const tenant = hookline.tenant();
    await tenant.subscribe(receiver.urlAt('bücher.test'));
    await tenant.publish();

    const [request] = await receiver.received(1);
    expect(request!.headers.host).toBe(`xn--bcher-kva.test:${receiver.port}`);
  });
});
