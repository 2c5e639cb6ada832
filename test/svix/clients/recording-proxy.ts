import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';
import type { AddressInfo } from 'node:net';
import { onCleanup } from '../../harness/index.js';

export interface RecordingProxy {
  url: string;
  /** The requests that succeeded, such as `GET /app?limit=1`. */
  accepted: string[];
  userAgents: Set<string | undefined>;
}

export async function startRecordingProxy(target: string): Promise<RecordingProxy> {
  const accepted: string[] = [];
  const userAgents = new Set<string | undefined>();
  const server = createServer((request, response) => {
    const { url = '', method, headers } = request;
    userAgents.add(headers['user-agent']);
    const onward = forward(target + url, { method, headers }, (reply) => {
      if (reply.statusCode! < 300) accepted.push(`${method!} ${url.replace('/api/v1', '')}`);
      reply.pipe(response.writeHead(reply.statusCode!, reply.headers));
    });
    request.pipe(onward.on('error', () => response.destroy()));
  });
  server.keepAliveTimeout = 0;
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onCleanup(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, accepted, userAgents };
}
