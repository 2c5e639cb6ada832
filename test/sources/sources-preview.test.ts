import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { type Hookline, installHookline, runCommand, type Subscriber } from '../harness/index.js';
import type { Settings } from '../harness/process.js';
import { temporaryDirectory } from '../harness/servers.js';
import { useSources } from '../harness/source-file.js';

let hookline: Hookline;
let subscriber: Subscriber;

// Only the API runs, so whatever is stored or committed would be the preview's doing.
beforeAll(async () => {
  hookline = await installHookline({ HOOKLINE_SOURCE_TOPICS: undefined });
  const places = { type: 'value.kind', tenant: 'value.shop', id: 'value.n', data: ['value.total'] };
  await useSources(hookline, [{ topic: hookline.source, ...places, skip: ['audit'] }]);
  await hookline.start(['api']);
  subscriber = await hookline.subscriber();
  await hookline.kafka.publish(hookline.source, [
    {
      key: 'k',
      value: `{"kind":"paid","shop":"${subscriber.tenant.name}","n":1,"total":1.10}`,
      timestamp: '2000',
    },
    { value: '{"kind":"paid","n":2}', timestamp: '1000', headers: { shop: 'a', '\u001b': 'b' } },
    '{"kind":"audit"}',
    { value: null },
  ]);
});

const preview = (args: string[], settings: Settings = {}) =>
  runCommand(['sources', 'preview', ...args], { ...hookline.settings, ...settings });

test.concurrent('it shows events, rejections and skips, and stores and commits nothing', async () => {
  const { stdout, stderr, exitCode } = await preview([hookline.source]);

  expect(stdout.split('\n\n')).toEqual([
    `partition 0, offset 0: paid for tenant ${subscriber.tenant.name}, key k, matches 1 webhook\n` +
      '{"id":"1","type":"paid","created_at":"1970-01-01T00:00:02.000Z","data":{"total":1.10}}',
    'partition 0, offset 1: rejected: tenant is missing: there is nothing at value.shop\n' +
      '  it has: header.shop, header.\\u001b, value.kind, value.n',
    'partition 0, offset 2: skipped: audit is listed under skip',
    'partition 0, offset 3: skipped: its value is null',
    '1 event, 1 rejected, 2 skipped. Nothing was sent.',
  ]);
  expect({ stderr, exitCode }).toEqual({ stderr: '', exitCode: 1 });
  expect(await hookline.sql('SELECT 1 FROM events UNION SELECT 1 FROM rejected_records')).toEqual([]);
  expect(await hookline.kafka.groups(hookline.prefix)).toEqual([hookline.topic('owner')]);
});

test.concurrent('it goes on without a database that it cannot read, and says so', async () => {
  const settings = { DATABASE_URL: `${hookline.databaseUrl}_absent` };

  const { stdout, stderr, exitCode } = await preview([hookline.source, '--json', '-n', '2'], settings);

  expect(JSON.parse(stdout)).toMatchObject([2, 3].map((offset) => ({ offset, result: 'skipped' })));
  expect({ stderr, exitCode }).toEqual({
    stderr: expect.stringContaining('Postgres cannot be read'),
    exitCode: 0,
  });
});

test.concurrent(
  'it finds the committed records of every partition, behind any number of aborted ones',
  async () => {
    const topic = hookline.sourceNamed('transactions');
    const records = (partition: number, ...ids: string[]) =>
      ids.map((id) => ({ partition, value: JSON.stringify(subscriber.tenant.event({ id })) }));
    await hookline.kafka.createTopic(topic, 3);
    await hookline.kafka.transact(topic, [records(0, 'old', 'a'), records(1, 'b', 'c')], 'commit');
    await hookline.kafka.transact(topic, [records(1, ...Array<string>(50).fill('aborted'))], 'abort');

    const { stdout, stderr } = await preview([topic, '--json', '-n', '3'], { DATABASE_URL: undefined });

    expect(JSON.parse(stdout)).toMatchObject(['a', 'b', 'c'].map((id) => ({ id, result: 'event' })));
    expect(stderr).toContain('is not a source');
  },
);

test.concurrent('it says that a topic does not exist, and does not create it', async () => {
  const topic = hookline.sourceNamed('absent');

  expect(await preview([topic])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining(`Kafka has no topic named ${topic}`),
  });
  expect(await hookline.kafka.topics(topic)).toEqual([]);
});

test.concurrent(
  'beside `hookline dev` it reads the file that it is given, and names places that match nothing',
  async () => {
    const folder = await temporaryDirectory();
    const running = { pid: process.pid, variables: hookline.settings };
    await writeFile(join(folder, 'running.json'), JSON.stringify(running));
    const places = {
      type: 'value.kind',
      tenant: ['header.shp', 'value.shop'],
      data: ['value.total', 'value.totl'],
    };
    const file = join(folder, 'other.yaml');
    await writeFile(file, JSON.stringify({ sources: [{ topic: hookline.source, ...places }] }));

    const { stdout } = await runCommand(['sources', 'preview', hookline.source], {
      HOOKLINE_DEV_DIR: folder,
      HOOKLINE_CONFIG: file,
    });

    expect(stdout).toContain('\nThese places matched nothing in any record: header.shp, value.totl\n');
  },
);
