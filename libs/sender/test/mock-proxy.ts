import { once } from 'node:events';
import { createServer as createHttpServer, type IncomingHttpHeaders, type IncomingMessage } from 'node:http';
import { createServer as createHttpsServer, type ServerOptions } from 'node:https';
import { connect, type AddressInfo, type Socket } from 'node:net';

export interface MockProxyOptions {
  host?: string;
  tls?: ServerOptions;
  /** `user:password`. Any other gets 407. */
  credentials?: string;
  /** The names that it can look up. */
  names?: Record<string, string>;
}

export interface MockProxy {
  url: string;
  sockets: Socket[];
  /** Each CONNECT request, granted or not. */
  requests: { target: string; headers: IncomingHttpHeaders }[];
  close(): Promise<void>;
}

/** A CONNECT proxy on loopback, which connects to nothing but loopback. */
export async function startMockProxy(options: MockProxyOptions = {}): Promise<MockProxy> {
  const { host = '127.0.0.1', tls, credentials, names = {} } = options;
  const server = tls ? createHttpsServer(tls) : createHttpServer();
  const sockets: Socket[] = [];
  const requests: MockProxy['requests'] = [];

  server.on('connection', (socket: Socket) => sockets.push(socket));
  server.on('connect', ({ url: target = '', headers }: IncomingMessage, client: Socket) => {
    requests.push({ target, headers });
    client.on('error', () => undefined);
    const refuse = (status: number) => client.resume().end(`HTTP/1.1 ${status} No\r\n\r\n`);
    const { hostname, port } = new URL(`tcp://${target}`);
    const address = names[hostname] ?? hostname;
    const authorization = credentials && `Basic ${Buffer.from(credentials).toString('base64')}`;
    if (headers['proxy-authorization'] !== authorization) refuse(407);
    else if (!/^127\.0\.0\.\d+$/.test(address)) refuse(403);
    else {
      const upstream = connect(Number(port), address);
      const onRefused = () => refuse(502);
      client.on('close', () => upstream.destroy());
      upstream.on('error', onRefused).on('connect', () => {
        upstream.off('error', onRefused).on('error', () => client.destroy());
        client.write('HTTP/1.1 200 Connection established\r\n\r\n');
        client.pipe(upstream).pipe(client);
      });
    }
  });
  await once(server.listen(0, host), 'listening');

  return {
    url: `${tls ? 'https' : 'http'}://${host}:${(server.address() as AddressInfo).port}`,
    sockets,
    requests,
    async close() {
      for (const socket of sockets) socket.destroy();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}
