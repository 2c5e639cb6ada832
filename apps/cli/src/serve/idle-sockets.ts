import type { Server } from 'node:http';
import type { Socket } from 'node:net';

/** Closes the sockets that carry no request. Node leaves out those that never have, which browsers open in advance. */
export function idleSocketCloser(server: Server): () => void {
  const sockets = new Set<Socket>();
  server.on('connection', (socket: Socket) => {
    sockets.add(socket.once('close', () => sockets.delete(socket)));
  });
  return () => {
    server.closeIdleConnections();
    for (const socket of sockets) if (socket.bytesRead === 0) socket.destroy();
  };
}
