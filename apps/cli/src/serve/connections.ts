import type { Server } from 'node:http';
import type { Socket } from 'node:net';

/** The connections to a server, which have to end before it can stop. */
export class Connections {
  private readonly sockets = new Set<Socket>();

  constructor(private readonly server: Server) {
    server.on('connection', (socket: Socket) => {
      this.sockets.add(socket.once('close', () => this.sockets.delete(socket)));
    });
  }

  /** Each ends after its next response, which says so. Unlike closing an idle one, that cannot cut off a request. */
  endKeepAlive(): void {
    this.server.prependListener('request', (_request, response) => response.setHeader('connection', 'close'));
  }

  /** Includes those that have never carried a request, which `closeIdleConnections` skips. */
  closeIdle(): void {
    this.server.closeIdleConnections();
    for (const socket of this.sockets) if (socket.bytesRead === 0) socket.destroy();
  }
}
