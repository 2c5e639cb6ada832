import { beforeAll, describe, expect, test } from '@jest/globals';
import { type Cli, cliFor } from '../harness/cli.js';
import { expectSigned, type Hookline, reply, startHookline, startReceiver } from '../harness/index.js';

let hookline: Hookline;
let cli: Cli;

beforeAll(async () => {
  hookline = await startHookline();
  cli = await cliFor(hookline);
});

describe('webhooks', () => {
  test.concurrent('one is created, tested, changed and deleted', async () => {
    const receiver = await startReceiver(reply(500, {}, 'not yet'));
    const { name: tenant } = hookline.tenant();
    const { id, secret } = await cli.json<{ id: string; secret: string }>(
      ...['webhooks', 'create', receiver.url, '--tenant', tenant, '--header', 'X-Team: a:b'],
      ...['--rate-limit', '5', '--ordered'],
    );

    expect(await cli.run('webhooks', 'test', id)).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/500 in \d+ ms: not yet/),
    });
    expectSigned(receiver.requests[0]!, secret);
    expect(receiver.requests[0]!.headers['x-team']).toBe('a:b');

    const changes = ['--events', 'a,b.*', '--timeout', '2s', '--fields', '{"rate_limit":null}'];
    expect(await cli.json('webhooks', 'update', id, ...changes)).toMatchObject({
      events: ['a', 'b.*'],
      timeout: 2,
      rate_limit: null,
      ordered: true,
    });
    expect(await cli.text('webhooks', 'pause', id)).toContain('is paused');
    await cli.text('webhooks', 'delete', id);
    await hookline.api.call(404, 'GET', `/api/webhooks/${id}`);
  });

  test.concurrent('a secret is staged and activated', async () => {
    const { receiver, endpoint } = await hookline.subscriber();

    const [secret] = /whsec_\S+/.exec(await cli.text('webhooks', 'rotate-secret', 'stage', endpoint.id))!;
    await cli.text('webhooks', 'rotate-secret', 'activate', endpoint.id);

    await endpoint.ping();
    expectSigned(receiver.requests[0]!, secret);
  });

  test.concurrent('an import spans calls, and refuses only its bad and repeated rows', async () => {
    const { name: tenant } = hookline.tenant();
    const { url } = await startReceiver();
    // Over 200 rows and 1 MiB. Those with no events are refused before any work, which keeps this quick.
    const row = (n: number, fields = {}) => ({ url: `${url}/${n}`, secret: 's', events: ['*'], ...fields });
    const filler = (n: number) => row(n, { events: [], description: 'x'.repeat(n < 4 ? 400_000 : 1) });
    const rows = [row(0), ...Array.from({ length: 210 }, (_, n) => filler(n + 1))];
    const input = [...rows, row(0), row(300, { description: '\0' }), row(301)]
      .map((each) => JSON.stringify(each))
      .join('\n');
    const importing = ['webhooks', 'import', '-', '--tenant', tenant];

    const dry = await cli.pipe(input, ...importing, '--dry-run');
    expect(dry.stdout).toContain('2 created, 0 updated, 0 unchanged, 212 refused');
    expect(dry.stderr).toContain('Refused line 212: line 1 has the same url');
    expect(dry.stderr).toMatch(/Refused line 213: .*NUL/);

    const { code, stdout } = await cli.pipe(input, ...importing, '--json');
    expect(code).toBe(1);
    expect(
      (JSON.parse(stdout) as { result: string }[]).filter(({ result }) => result !== 'refused'),
    ).toMatchObject([
      { line: 1, result: 'created' },
      { line: 214, result: 'created' },
    ]);
  });

  test.concurrent('recover sends what a disabled webhook missed', async () => {
    const { tenant, receiver, endpoint } = await hookline.subscriber();
    await cli.text('webhooks', 'disable', endpoint.id);
    const missed = await tenant.post();
    await endpoint.update({ active: true });

    expect(await cli.text('webhooks', 'recover', endpoint.id, '--since', '1h')).toBe(
      'Queued 1 missed event.\n',
    );

    await endpoint.reaches(missed, 'delivered');
    expect(receiver.ids).toEqual([missed]);
    expect(await cli.text('webhooks', 'deliveries', endpoint.id)).toMatch(/evt_1 .* delivered +1 +200/);
  });
});

describe('dlq', () => {
  async function withDeadLetters(count: number) {
    const subscriber = await hookline.subscriber(400);
    const ids = await subscriber.tenant.publishMany(count);
    await subscriber.endpoint.allReach(ids, 'dead');
    subscriber.receiver.answer = 200;
    return { ...subscriber, ids };
  }

  test.concurrent('dead letters are listed, grouped and shown', async () => {
    const { endpoint } = await withDeadLetters(2);

    const [list, causes, one] = await Promise.all([
      cli.json('dlq', 'list', '--webhook', endpoint.id, '--response', '400'),
      cli.text('dlq', 'causes', '--webhook', endpoint.id),
      cli.text('dlq', 'show', endpoint.id, 'evt_1'),
    ]);

    expect(list).toHaveLength(2);
    expect(causes).toMatch(/^2 +1 +refused .* answered 400/m);
    expect(one).toContain('"data":{"n":1}');
  });

  test.concurrent('one is discarded, and the rest are counted and replayed', async () => {
    const { tenant, endpoint } = await withDeadLetters(3);
    const replay = ['dlq', 'replay', '--tenant', tenant.name];

    await cli.text('dlq', 'discard', endpoint.id, 'evt_1');
    expect(await cli.run('dlq', 'replay', endpoint.id, 'evt_1')).toMatchObject({ code: 1 });
    expect(await cli.run('dlq', 'replay')).toMatchObject({ code: 2 });
    expect(await cli.text(...replay, '--dry-run')).toBe('Would replay 2 dead letters.\n');
    expect(await endpoint.deliveries('dead')).toHaveLength(2);

    const { stdout, stderr } = await cli.run(...replay);
    expect(stdout).toBe('Queued 2 dead letters.\n');
    expect(stderr).not.toContain('\u001b');
    await endpoint.allReach(['evt_2', 'evt_3'], 'delivered');
  });
});
