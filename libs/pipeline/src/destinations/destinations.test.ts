import { expect, it } from '@jest/globals';
import { SecretBox, newSecret, type Settings } from '#core';
import { Metrics, NO_TRACING, type Log } from '#runtime';
import type { Sender } from '#sender';
import type { Endpoint } from '#store';
import type { Bodies } from '../bodies/bodies.js';
import { NO_SECRETS, Vault } from './vault.js';
import { Destinations } from './destinations.js';

it('gives an error that is thrown while preparing as its own fault, counts each and logs the first', async () => {
  const box = new SecretBox('k'.repeat(32));
  const sealed = { secret: box.seal(newSecret(), 'wh_1'), ...NO_SECRETS };
  const endpoint = { id: 'wh_1', url: 'http://127.0.0.1/', ...sealed } as Endpoint;
  const lines: unknown[] = [];
  const log = { error: (line: unknown) => lines.push(line) } as unknown as Log;
  const metrics = new Metrics();
  const destinations = new Destinations(
    {} as Bodies,
    {} as Sender,
    {} as never,
    {} as never,
    new Vault(box),
    NO_TRACING,
    {} as Settings,
    metrics,
    log,
  );
  const message = {
    id: 'evt_1',
    get body(): Buffer {
      throw new Error('a bug');
    },
  };

  for (let count = 0; count < 3; count++) {
    const [report] = await destinations.send(endpoint, [{ message, shape: null }]);
    expect(report!.result).toMatchObject({ kind: 'own fault', failure: { code: 'internal.error' } });
  }

  expect(lines).toMatchObject([{ webhook_id: 'wh_1', event_id: 'evt_1', reason: 'a bug' }]);
  expect((await metrics.ownFaults.get()).values).toMatchObject([{ value: 3 }]);
});
