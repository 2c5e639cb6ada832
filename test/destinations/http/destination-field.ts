import { describe, expect, test } from '@jest/globals';
import {
  columnsHolding,
  expectProblem,
  issuePortalToken,
  startReceiver,
  type Hookline,
} from '../../harness/index.js';

const SECRET = 'a-credential-of-a-destination';

/** Each type that has a credential, at a server of the test's own, with the name of that field. */
function destinationsAt(url: string): [string, Record<string, unknown>][] {
  const { host, origin } = new URL(url);
  const aws = { region: 'local', endpoint: origin, access_key_id: 'id', secret_access_key: SECRET };
  const user = { username: 'user', password: SECRET };
  return [
    ['secret_access_key', { type: 'sqs', queue_url: `${origin}/1/orders`, ...aws }],
    ['secret_access_key', { type: 'eventbridge', event_bus: 'orders', ...aws }],
    ['secret_access_key', { type: 's3', bucket: 'orders', prefix: 'a b', ...aws }],
    [
      'password',
      { type: 'kafka', brokers: [host], topic: 'a', tls: false, sasl_mechanism: 'PLAIN', ...user },
    ],
    ['password', { type: 'rabbitmq', url: `amqp://${host}`, exchange: 'orders', ...user }],
  ];
}

export function describeDestinationField(hookline: () => Hookline): void {
  const importRows = async (...webhooks: object[]) =>
    (await hookline().api.call<{ data: { id: string }[] }>(200, 'POST', '/api/webhooks/import', { webhooks }))
      .data;

  describe('destination', () => {
    test('each type can be sent back or imported again, and its mask cannot be half edited', async () => {
      const { tenant, receiver, endpoint } = await hookline().subscriber();
      const { api } = await issuePortalToken(hookline(), tenant.name);
      for (const [secret, destination] of destinationsAt(receiver.url)) {
        await api.call(200, 'PATCH', endpoint.path, { destination });
        const shown = await endpoint.read();
        expect(JSON.stringify(shown)).not.toContain(SECRET);
        expect(await api.call(200, 'PATCH', endpoint.path, shown)).toMatchObject({ data: shown });
        expect(
          await importRows({ id: shown.id, tenant: tenant.name, events: shown.events, destination }),
        ).toEqual([{ result: 'unchanged', id: endpoint.id }]);

        const edited = { destination: { ...destination, [secret]: '********new' } };
        expectProblem(await api.request('PATCH', endpoint.path, edited), 400, 'destination');
        await endpoint.update({ destination: { ...destination, [secret]: 'another' } });
        expect((await endpoint.read()).etag).not.toBe(shown.etag);
      }
      expect(await columnsHolding(hookline(), SECRET)).toEqual([]);
    });

    test('an imported pull webhook does not take the place of another', async () => {
      const { tenant, endpoint } = await hookline().subscriber();
      const destination = { type: 'pull' };
      await endpoint.update({ destination });
      const row = { tenant: tenant.name, destination, events: ['other.*'], secret: 'theirs' };

      expect(await importRows(row)).toMatchObject([
        { result: 'refused', errors: [{ field: 'external_id' }] },
      ]);
      expect(await importRows({ ...row, external_id: 'a' })).toMatchObject([{ result: 'created' }]);
      expect(await importRows({ ...row, external_id: 'a' }, await endpoint.read())).toMatchObject([
        { result: 'unchanged' },
        { result: 'unchanged', id: endpoint.id },
      ]);
    });

    test('one that cannot be decrypted still takes nothing that is only for a URL', async () => {
      const { endpoint } = await hookline().subscriber();
      await endpoint.update({ destination: destinationsAt((await startReceiver()).url)[0]![1] });
      await hookline().sql(`UPDATE endpoints SET destination = destination || '\\x00' WHERE id = $1`, [
        endpoint.id,
      ]);
      expectProblem(await hookline().api.request('PATCH', endpoint.path, { batch: {} }), 400, 'batch');
    });
  });
}
