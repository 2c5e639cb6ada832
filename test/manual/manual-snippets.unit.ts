import { expect, test } from '@jest/globals';
import { execa } from 'execa';
import { symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { codeBlocks, inCheckout, PAGES } from '../harness/manual.js';
import { temporaryDirectory } from '../harness/servers.js';

/** What the snippets leave to the reader's own code, or to an earlier snippet. */
const SURROUNDINGS = `
  type Events = { 'order.completed': { order_id: string; total: bigint } };
  type ShopEvent = import('@hookline/sdk/express').WebhookEvent<{ 'order.completed': { total: number } }>;
  declare const url: string, key: string, secret: string, rawBody: Buffer;
  declare const headers: import('node:http').IncomingHttpHeaders;
  declare const order: { id: string }, data: Events['order.completed'];
  declare const event: { type: 'order.completed'; data: typeof data };
  declare function charge(total: number): Promise<void>;
  declare class AppModule {}
  declare const app: import('express').Express, express: typeof import('express');
  declare const kafka: import('kafkajs').Kafka, pool: import('pg').Pool;
  declare const dataSource: import('typeorm').DataSource;
  declare const publisher: import('@hookline/sdk').Publisher<Events>;
  declare const inbox: import('@hookline/sdk/inbox').Inbox;
  declare const webhookHandler: typeof import('@hookline/sdk/express').webhookHandler;`;

test('the TypeScript in the docs compiles against the SDK', async () => {
  const folder = await temporaryDirectory();
  const snippets = PAGES.flatMap((page) =>
    codeBlocks(page, 'ts').map(
      (code, index) => [`${page.replaceAll('/', '-')}.${index + 1}.ts`, code] as const,
    ),
  );
  const files = {
    ...Object.fromEntries(snippets),
    'surroundings.d.ts': SURROUNDINGS,
    'package.json': JSON.stringify({ type: 'module' }),
    'tsconfig.json': JSON.stringify({
      extends: inCheckout('tsconfig.json'),
      compilerOptions: { noEmit: true, rootDir: '/' },
      include: ['*.ts'],
    }),
  };
  await Promise.all(Object.entries(files).map(([name, text]) => writeFile(join(folder, name), text)));
  await symlink(inCheckout('node_modules'), join(folder, 'node_modules'));

  const tsc = inCheckout('node_modules/typescript/bin/tsc');
  const { all, exitCode } = await execa(process.execPath, [tsc], { cwd: folder, all: true, reject: false });

  expect(snippets).not.toEqual([]);
  expect({ all, exitCode }).toEqual({ all: '', exitCode: 0 });
});
