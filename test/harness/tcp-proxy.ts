import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { choosePort } from '#local-stack';
import { onCleanup } from './cleanup.js';
import { temporaryDirectory } from './servers.js';

export interface TcpProxy {
  port: number;
  /** Changes what the server sends on connections that begin from now on. It is called once for each. */
  rewrite: (() => (chunk: Buffer) => Buffer) | undefined;
  /** Stops listening and ends every connection. Gives the way back. */
  stop(): Promise<() => Promise<unknown>>;
}

/** Stands before a loopback port, so that a test can take the server away without restarting it. */
export async function startTcpProxy(serverPort: number): Promise<TcpProxy> {
  const sockets = new Set<Socket>();
  const server = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ host: '127.0.0.1', port: serverPort, noDelay: true });
    const rewrite = proxy.rewrite?.() ?? ((chunk: Buffer) => chunk);
    client.pipe(upstream).on('data', (chunk: Buffer) => client.write(rewrite(chunk)));
    client.on('close', () => upstream.destroy());
    upstream.on('close', () => client.end());
    for (const socket of [client, upstream]) {
      sockets.add(socket.on('error', () => undefined).on('close', () => sockets.delete(socket)));
    }
  });
  const listen = () => once(server.listen(proxy.port, '127.0.0.1'), 'listening');
  const proxy: TcpProxy = {
    port: await choosePort(await temporaryDirectory(), 'proxy'),
    rewrite: undefined,
    async stop() {
      for (const socket of sockets) socket.destroy();
      await new Promise((resolve) => server.close(resolve));
      return listen;
    },
  };
  await listen();
  onCleanup(() => proxy.stop());
  return proxy;
}
