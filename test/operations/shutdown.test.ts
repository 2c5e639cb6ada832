import { once } from 'node:events';
import { connect } from 'node:net';
import { expect, test } from '@jest/globals';
import { after, startHookline, startLoad } from '../harness/index.js';

test('SIGTERM under load, then a restart, repeats nothing and loses nothing', async () => {
  const hookline = await startHookline({}, { sourcePartitions: 3 });
  const busy = await hookline.subscriber(after(10, 200));
  const slow = await hookline.subscriber(after(2000, 200));
  const load = startLoad(busy.tenant);
  await busy.receiver.received(300);
  const slowId = await slow.tenant.publish();
  await slow.receiver.received(1);

  await hookline.stop();
  const ids = await load.stop();
  await hookline.start();

  await busy.endpoint.allReach(ids, 'delivered');
  await hookline.consumed(hookline.source, busy.endpoint.topic, slow.endpoint.topic);
  expect(busy.receiver.ids.filter((id, index, all) => all.indexOf(id) !== index)).toEqual([]);
  expect(busy.receiver.ids).toEqual(expect.arrayContaining(ids));
  expect(await slow.endpoint.delivery(slowId)).toMatchObject({ status: 'delivered', attempt_count: 1 });
  expect(slow.receiver.ids).toEqual([slowId]);
});

test('an API call in flight at SIGTERM is answered, and neither its socket nor an unused one holds up the exit', async () => {
  const hookline = await startHookline();
  const { receiver, endpoint } = await hookline.subscriber(after(1000, 200));
  const unused = connect(Number(new URL(hookline.processes[0]!.url).port), '127.0.0.1');
  await once(unused, 'connect');
  const ping = endpoint.ping();
  await receiver.received(1);

  await hookline.stop();

  expect(await ping).toMatchObject({ attempt: { response_status: 200 } });
});
