/* eslint-disable @typescript-eslint/dot-notation -- Brackets reach private members. */
import { afterEach, expect, it, jest } from '@jest/globals';
import { MINUTE } from '#core';
import type { Endpoint } from '#store';
import type { ServiceClient } from './service-client.js';
import { ServiceClients, type ServiceFields } from './service-clients.js';
import { ServiceDestination } from './service-destination.js';

const FIELDS = { type: 'kafka' } as ServiceFields;

afterEach(() => void jest.useRealTimers().restoreAllMocks());

function withFakeClient() {
  const client = { publish: jest.fn(() => Promise.resolve([])), close: jest.fn(() => Promise.resolve()) };
  const connect = jest.fn((): Promise<ServiceClient> => Promise.resolve(client));
  const clients = new ServiceClients({} as never, {} as never, {} as never, {} as never, {} as never);
  Object.assign(clients, { connect });
  return { client, connect, clients };
}

it('publishes nothing for a caller that has already left', async () => {
  const { client, clients } = withFakeClient();
  const endpoint = { id: 'wh_1', tenant: 'acme' } as Endpoint;
  const destination = new ServiceDestination(endpoint, FIELDS, {} as never, 1000, clients);

  const results = await destination['publishInTime']([{} as never], AbortSignal.abort());

  expect(results).toMatchObject([{ failure: { code: 'connection.caller_left' } }]);
  expect(client.publish).not.toHaveBeenCalled();
  await clients.onApplicationShutdown();
});

it('reuses an idle client, and keeps nothing of a tenant once its last client has expired', async () => {
  // The cache holds on to the real `performance`.
  jest.useFakeTimers({ doNotFake: ['performance'] });
  jest.spyOn(performance, 'now').mockImplementation(() => Date.now());
  const { client, connect, clients } = withFakeClient();
  const owner = { tenant: 'acme', webhookId: 'wh_1', timeoutMs: 1000 };

  for (let count = 0; count < 3; count++) await clients.use(owner, FIELDS, () => Promise.resolve());
  expect(connect).toHaveBeenCalledTimes(1);
  expect(client.close).not.toHaveBeenCalled();

  await jest.advanceTimersByTimeAsync(2 * MINUTE);
  expect(client.close).toHaveBeenCalledTimes(1);
  expect(clients['idleByTenant'].size).toBe(0);
});
