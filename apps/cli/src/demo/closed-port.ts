import { once } from 'node:events';
import { type AddressInfo, connect, createServer } from 'node:net';

/**
 * A port that refuses connections. It is the near end of a connection to ourselves, since one that was merely
 * free could be taken by another program, which would then get the requests.
 */
export async function holdClosedPort(host: string): Promise<{ port: number; release: () => void }> {
  const server = createServer((socket) => socket.resume()).listen(0, host);
  await once(server, 'listening');
  const socket = connect({ host, port: (server.address() as AddressInfo).port, localAddress: host });
  await once(socket, 'connect');
  return {
    port: (socket.address() as AddressInfo).port,
    release: () => {
      socket.end();
      server.close();
    },
  };
}
