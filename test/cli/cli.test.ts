import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { type Cli, cliFor, jsonLines } from '../harness/cli.js';
import { expectSigned, type Hookline, reply, startHookline, startReceiver } from '../harness/index.js';

let hookline: Hookline;
let cli: Cli;

beforeAll(async () => {
  hookline = await startHookline();
  cli = await cliFor(hookline);
});

describe('connecting', () => {
  test.concurrent('each kind of failure has its exit code', async () => {
    const gone = await startReceiver();
    await gone.close();

    const endings = await Promise.all([
      cli.run('webhooks', 'create', 'ftp://example.com', '--tenant', 'acme'),
      cli.run('events', 'list', '--since', 'lately'),
      cli.run('webhooks', 'show', 'wh_none'),
      cli.run('keys', 'list', '--key', 'wrong'),
      cli.run('jobs', 'list', '--url', gone.url),
    ]);

    expect(endings.map(({ code }) => code)).toEqual([1, 2, 3, 4, 5]);
    expect(endings.map(({ stdout }) => stdout).join('')).toBe('');
    expect(endings[4].stderr).toContain('ECONNREFUSED');
  });

  test.concurrent("the key of this folder's `hookline dev` goes to no other address", async () => {
    const local = (await cliFor(hookline)).with({ HOOKLINE_URL: undefined, HOOKLINE_API_KEY: undefined });
    const other = await startReceiver();
    await mkdir(join(local.folder, '.hookline'));
    const running = { url: hookline.processes[0]!.url, key: hookline.adminKey, pid: process.pid };
    await writeFile(join(local.folder, '.hookline/running.json'), JSON.stringify(running));

    expect(await local.json('jobs', 'list', '--tenant', 'nobody')).toEqual([]);
    expect(await local.with({ HOOKLINE_URL: other.url }).run('jobs', 'list')).toMatchObject({ code: 2 });
    expect(other.requests).toEqual([]);
  });

  test.concurrent('--help loads nothing but its parsers and the version', async () => {
    const { stderr } = await cli.with({ NODE_DEBUG: 'esm' }).run('--help');

    const loaded = new Set(stderr.match(/(?<=Storing file:\S*\/)(node_modules\/[^/]+|libs\/\S+)/g));
    expect([...loaded].sort()).toEqual([
      'libs/core/src/time-spellings.js',
      'libs/core/src/time.js',
      'libs/core/src/version.js',
      'node_modules/commander',
      'node_modules/ms',
    ]);
  });

  test.concurrent('keys are created, limited and revoked', async () => {
    const { name: tenant } = hookline.tenant();
    const { id, key } = await cli.json<{ id: string; key: string }>(
      ...['keys', 'create', 'ci', '--role', 'publish', '--tenant', tenant, '--expires-in', '1d'],
    );
    const events = '{"tenant":"other","type":"a","data":1}\n{"type":"a","data":1}';

    expect(await cli.pipe(events, 'publish', '--key', key)).toMatchObject({
      code: 1,
      stdout: 'Published 1 event; 1 refused.\n',
    });
    await cli.text('keys', 'revoke', id);
    expect(await cli.text('keys', 'list', '--tenant', tenant)).toMatch(
      new RegExp(`${id} +publish .* revoked`),
    );
    expect(await cli.text('keys', 'portal-token', tenant, '--expires-in', '5m')).toMatch(
      /Role +portal.*\nhttp:\S+\/console\/\?tenant=\S+#token=hlp_/s,
    );
    const issued = await cli.text('keys', 'portal-token', tenant, '--user', 'ana@example.com', '--read-only');
    expect(issued).toMatch(/User +ana@example.com\nRole +portal, read-only/);
    const viewer = hookline.api.withKey(/#token=(\w+)/.exec(issued)![1]);
    expect(await viewer.call(200, 'GET', '/api/me')).toMatchObject({
      data: { tenant, user: 'ana@example.com', read_only: true },
    });
    await viewer.call(403, 'POST', '/api/webhooks', { destination: { type: 'pull' }, events: ['*'] });
  });
});

test('a test that fails says what to do', async () => {
  const { endpoint } = await hookline.subscriber(405);

  expect(await cli.run('webhooks', 'test', endpoint.id)).toMatchObject({
    stdout: expect.stringContaining('Make the route accept POST'),
  });
});

describe('publish', () => {
  const data = '{"id": 12345678901234567890, "price":1.10}';

  test.concurrent('an event from flags keeps the bytes of its data', async () => {
    const { tenant, receiver } = await hookline.subscriber();

    const flags = ['--tenant', tenant.name, '--id', 'mine', '--ordering-key', 'ord_1', '--data', data];
    expect(await cli.text('publish', 'order.paid', ...flags)).toBe('Published mine.\n');

    expect((await receiver.received(1))[0]!.body.toString()).toContain(`"data":${data}}`);
    expect(await cli.json('events', 'show', 'mine', '--tenant', tenant.name)).toMatchObject({ key: 'ord_1' });
  });

  test.concurrent('JSON Lines go in order, and each refused one is named by its line', async () => {
    const { tenant, endpoint } = await hookline.subscriber();
    const event = (id: string, value = data) => `{"id":"${id}","type":"a","data":${value}}`;
    const huge = event('huge', `"${'x'.repeat(2 ** 20)}"`);
    const lines = [`\uFEFF${event('c')}`, '', '{broken', event('b'), huge, event('c', '1'), event('a')];

    const ending = await cli.pipe(lines.join('\r\n'), 'publish', '--tenant', tenant.name);

    expect(ending).toMatchObject({ code: 1, stdout: 'Published 3 events; 3 refused.\n' });
    expect(ending.stderr.match(/^Refused line \d/gm)).toEqual(
      [3, 5, 6].map((line) => `Refused line ${line}`),
    );
    expect(await endpoint.eventIds()).toEqual(['c', 'b', 'a']);
    expect((await endpoint.delivery('a')).payload).toContain(data);
  });

  test.concurrent("a file's array gives a result for each position", async () => {
    const tenant = hookline.tenant();
    await writeFile(
      join(cli.folder, 'events.json'),
      JSON.stringify([7, tenant.event({ id: 'good' })], null, 2),
    );

    const { code, stdout } = await cli.run('publish', 'events.json', '--json');

    expect(code).toBe(1);
    expect(jsonLines(stdout)).toEqual([
      { position: 1, error: 'the event is not a JSON object' },
      { position: 2, id: 'good' },
    ]);
  });

  test.concurrent('a rejected record is listed, shown and tried again', async () => {
    await hookline.kafka.publish(hookline.source, ['not \u001b[2J JSON']);
    await hookline.rejected(hookline.source, 1);

    const [record] = await cli.json<{ id: string }[]>('rejected', 'list');

    expect(await cli.text('rejected', 'show', record!.id)).toContain(String.raw`not \u001b[2J JSON`);
    expect(await cli.run('rejected', 'reprocess', record!.id)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('still rejected'),
    });
  });
});

describe('events', () => {
  test.concurrent('show tells of every attempt and of who was not sent it, until it is erased', async () => {
    const { tenant, receiver, endpoint } = await hookline.subscriber(reply(500, {}, '\u001b[2Jboom'));
    const other = await tenant.subscribe(receiver.url, { events: ['user.*'] });
    const id = await tenant.post({ id: 'a/b c' });
    await endpoint.reaches(id, 'dead');

    const story = await cli.text('events', 'show', id);

    expect(story).toContain('dead: every retry failed');
    expect(story.match(/500 in \d+ ms: \\u001b\[2Jboom/g)).toHaveLength(3);
    expect(story).toMatch(new RegExp(`${other.id} .* did not subscribe to this type`));
    await cli.text('events', 'erase', id);
    await hookline.api.call(404, 'GET', `${endpoint.path}/deliveries/${encodeURIComponent(id)}`);
  });

  test.concurrent(
    'a list follows cursors, says when it is cut short, and ends quietly at a closed pipe',
    async () => {
      const tenant = hookline.tenant();
      const ids = await tenant.publishMany(300);
      await hookline.consumed(hookline.source);
      const listing = ['events', 'list', '--tenant', tenant.name];
      const unread = cli.start(...listing, '--all');
      unread.child.stdout.destroy();

      const [all, some] = await Promise.all([
        cli.json<{ id: string }[]>(...listing, '--all'),
        cli.run(...listing, '--limit', '260'),
      ]);

      expect(all.map(({ id }) => id).sort()).toEqual(ids.sort());
      expect(some.stdout.trimEnd().split('\n')).toHaveLength(1 + 260);
      expect(some.stderr).toContain('There are more events');
      expect(await unread.ended).toMatchObject({ code: 0, stderr: '' });
    },
  );
});

describe('tail', () => {
  test.concurrent('it misses no event during an outage, and ends quietly at a closed pipe', async () => {
    const tenant = hookline.tenant();
    const gateway = await startReceiver(async (response, { path, headers }) => {
      const answer = await fetch(hookline.processes[0]!.url + path, {
        headers: { authorization: headers.authorization! },
      });
      response.writeHead(answer.status).end(await answer.text());
    });
    const tail = cli.start('tail', '--url', new URL(gateway.url).origin, '--tenant', tenant.name, '--json');
    await tail.says('Waiting for events');
    await tail.says(await tenant.post({ id: 'before' }));

    await gateway.close();
    await tail.says('does not answer');
    await tenant.post({ id: 'during' });
    await gateway.listen();
    await tail.says('"id":"during"');

    expect(jsonLines(tail.stdout)).toMatchObject([{ id: 'before' }, { id: 'during' }]);
    tail.child.stdout.destroy();
    await tenant.post();
    expect(await tail.ended).toMatchObject({
      code: 0,
      stderr: expect.stringMatching(/Hookline is back\.\n$/),
    });
  });
});

describe('listen', () => {
  test.concurrent('it registers a webhook, verifies its requests and deletes it at Ctrl-C', async () => {
    const tenant = hookline.tenant();
    const listen = cli.start('listen', '--tenant', tenant.name);
    await listen.says('Ctrl-C deletes');

    await listen.says(`verified  ${await tenant.post()}`);

    expect(await listen.interrupt()).toMatchObject({ code: 0 });
    expect((await hookline.api.pages('/api/webhooks', { tenant: tenant.name })).flat()).toEqual([]);
  });

  test.concurrent(
    '--forward sends what a webhook would get, and holds it while the server is down',
    async () => {
      const { tenant, receiver: direct } = await hookline.subscriber(200, { events: ['order.*'] });
      const local = await startReceiver(reply(202, {}, 'thanks'));
      await local.close();
      const listen = cli.start(
        'listen',
        '--forward',
        local.url,
        '--tenant',
        tenant.name,
        '--events',
        'order.*',
      );
      await listen.says('signed with');

      await hookline.tenant().post({ id: 'not_theirs' });
      await tenant.post({ id: 'unwanted', type: 'user.created' });
      const ids = [await tenant.post({ data: 'é' }), await tenant.post()];
      await listen.says(`Holding ${ids[0]!}`);
      await local.listen();
      await listen.says(`${ids[1]!}  202 in`);

      expect(local.ids).toEqual(ids);
      const real = (await direct.received(2)).find(({ id }) => id === ids[0])!;
      expect(local.requests[0]!.body).toEqual(real.body);
      expect(Object.keys(local.requests[0]!.headers).sort()).toEqual(Object.keys(real.headers).sort());
      expectSigned(local.requests[0]!, /whsec_\S+/.exec(listen.stdout)![0]);

      await local.close();
      await listen.says(`Holding ${await tenant.post({ id: 'last' })}`);
      expect(await listen.interrupt()).toMatchObject({
        code: 1,
        stderr: expect.stringContaining('no answer to last'),
      });
    },
  );

  test.concurrent('--forward needs a tenant', async () => {
    const local = await startReceiver();

    expect(await cli.run('listen', '--forward', local.url)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('--tenant'),
    });
  });
});

test("a webhook's destination, batch, credentials and signature have flags", async () => {
  const { name: tenant } = hookline.tenant();
  const { url } = await startReceiver();
  const auth = JSON.stringify({ type: 'basic', username: 'shop', password: 'a long password' });
  const flags = ['--batch-events', '5', '--batch-wait', '2s', '--retry-schedule', '5s,5s,1h', '--auth', auth];
  const [pulled, options, neither, created] = await Promise.all([
    cli.json('webhooks', 'create', '--tenant', tenant, '--destination', '{"type": "pull"}'),
    cli.run('webhooks', 'options', 'sqs'),
    cli.run('webhooks', 'create', '--tenant', tenant),
    cli.json<{ id: string }>(
      'webhooks',
      'create',
      url,
      '--tenant',
      tenant,
      '--signature',
      'ed25519',
      ...flags,
    ),
  ]);
  expect(pulled).toMatchObject({ destination: { type: 'pull' } });
  expect(options.stdout).toContain('queue_url');
  expect(neither).toMatchObject({ code: 2, stderr: expect.stringContaining('--destination') });
  expect(created).toMatchObject({ retry_schedule: ['5s', '5s', '1h'], auth: { username: 'shop' } });

  const { stdout } = await cli.run('webhooks', 'update', created.id, '--batch-events', '50');
  expect(stdout).toContain('batches of up to 50 within 2 s');
  expect(stdout).toContain('whpk_');
  expect(stdout).not.toContain('a long password');
});
