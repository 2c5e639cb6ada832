import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';

interface Link {
  sockets: [Socket, Socket];
  isSilent: boolean;
}

/** A loopback TCP proxy whose connections can go silent, as when a firewall forgets them. */
export class SilenceableProxy {
  private readonly links = new Set<Link>();
  private readonly server = createServer({ noDelay: true }, (client) => this.link(client));

  /** A change of `targetPort` moves only new connections, as a change in DNS does. */
  constructor(public targetPort: number) {}

  async listen(): Promise<number> {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    return (this.server.address() as AddressInfo).port;
  }

  /** Nothing passes on the open connections any more, not even a close. New ones work. */
  silence(): number {
    for (const link of this.links) {
      link.isSilent = true;
      for (const socket of link.sockets) socket.unpipe().pause();
    }
    return this.links.size;
  }

  dropSilent(): void {
    for (const link of this.links) if (link.isSilent) this.drop(link);
  }

  close(): void {
    this.server.close();
    for (const link of this.links) this.drop(link);
  }

  private link(client: Socket): void {
    const target = connect({ host: '127.0.0.1', port: this.targetPort, noDelay: true });
    const link: Link = { sockets: [client, target], isSilent: false };
    this.links.add(link);
    client.pipe(target).pipe(client);
    for (const socket of link.sockets) {
      // An error is followed by a close.
      socket.on('error', () => undefined);
      socket.on('close', () => {
        if (!link.isSilent) this.drop(link);
      });
    }
  }

  private drop(link: Link): void {
    this.links.delete(link);
    for (const socket of link.sockets) socket.destroy();
  }
}
