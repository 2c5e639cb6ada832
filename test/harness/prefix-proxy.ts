import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';
import type { AddressInfo } from 'node:net';
import { onCleanup } from './cleanup.js';

/** A reverse proxy that serves the targets under a path, and gives each request to the next of them. Gives its URL. */
export async function startPrefixProxy(prefix: string, targets: () => string[]): Promise<string> {
  let count = 0;
  const server = createServer((request, response) => {
    const { url = '', method, headers } = request;
    if (!url.startsWith(`${prefix}/`)) return void response.writeHead(404).end();
    const target = targets()[count++ % targets().length]!;
    const onward = forward(target + url.slice(prefix.length), { method, headers }, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode!, reply.headers)),
    );
    request.pipe(onward.on('error', () => response.destroy()));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onCleanup(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}${prefix}`;
}
