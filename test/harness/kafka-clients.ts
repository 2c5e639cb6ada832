import { expect } from '@jest/globals';
import type { Hookline } from './hookline.js';
import type { Receiver } from './receiver.js';
import { shell } from './shell.js';

const CODECS = ['gzip', 'snappy', 'lz4', 'zstd'];

/** The type and the exact text of the data of each request, sorted. */
export async function arrived(receiver: Receiver, count: number): Promise<string[]> {
  const bodies = (await receiver.received(count)).map(({ body }) => String(body));
  return bodies.map((body) => body.replace(/^.*?"type":"(.*?)".*?"data":(.*)}$/s, '$1 $2')).sort();
}

/** `producerFor` gives a command line that writes its input to the source topic with one codec. */
export async function expectEveryCodecRead(
  hookline: Hookline,
  producerFor: (codec: string) => string | Promise<string>,
): Promise<void> {
  const { tenant, receiver } = await hookline.subscriber();
  // librdkafka compresses only what gets smaller, and this spans several of Java's Snappy blocks.
  const data = 'squeeze me '.repeat(10_000);

  for (const codec of CODECS) {
    await shell(await producerFor(codec), `${JSON.stringify(tenant.event({ id: codec, data }))}\n`);
  }

  const requests = await receiver.received(CODECS.length);
  expect(receiver.ids.sort()).toEqual(CODECS.toSorted());
  for (const { body } of requests) expect(body.includes(`"data":"${data}"`)).toBe(true);
}
