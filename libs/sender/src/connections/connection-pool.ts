import { Connection } from './connection.js';
import type { Dialer } from './dialer.js';
import { SendFailure } from '../failure.js';
import type { Origin } from '../target.js';

const MAX_IDLE_CONNECTIONS = 10_000;
/** A busy connection never idles out, and would otherwise never notice that its host has moved. */
const MAX_CONNECTION_AGE_MS = 5 * 60_000;

/**
 * Keeps a stack of idle connections for each origin. Taking one is a pop, where undici's Pool scans all its
 * clients, and the ones at the bottom idle out when fewer are needed.
 */
export class ConnectionPool {
  private readonly connections = new Set<Connection>();
  private readonly idleByOrigin = new Map<string, Connection[]>();
  private idleCount = 0;
  private closure: SendFailure | undefined;

  constructor(private readonly dialer: Dialer) {}

  get isClosed(): boolean {
    return this.closure !== undefined;
  }

  get size(): { connections: number; origins: number } {
    return { connections: this.connections.size, origins: this.idleByOrigin.size };
  }

  /** The connection that was used last, or a new one. */
  take(origin: Origin): Connection {
    const connection = this.idleByOrigin.get(origin.id)?.pop();
    if (!connection) return this.open(origin);
    connection.isIdle = false;
    this.idleCount--;
    return connection;
  }

  /** @throws SendFailure once the pool is closed. */
  open(origin: Origin): Connection {
    if (this.closure) throw this.closure;
    const connection = new Connection(origin, this.dialer, () => {
      if (connection.isIdle) this.discard(connection);
    });
    this.connections.add(connection);
    return connection;
  }

  release(connection: Connection): void {
    const isOld = performance.now() - connection.openedAt > MAX_CONNECTION_AGE_MS;
    if (isOld || !connection.isOpen || this.idleCount >= MAX_IDLE_CONNECTIONS) {
      this.discard(connection);
      return;
    }
    connection.isIdle = true;
    connection.isReused = true;
    connection.listener = undefined;
    this.idleCount++;
    const stack = this.idleByOrigin.get(connection.origin.id);
    if (stack) stack.push(connection);
    else this.idleByOrigin.set(connection.origin.id, [connection]);
  }

  discard(connection: Connection): void {
    this.forget(connection);
    void connection.destroy();
  }

  async close(): Promise<void> {
    const closure = (this.closure ??= new SendFailure('connection.sender_closed', 'The sender was closed.'));
    const connections = [...this.connections];
    for (const connection of connections) this.forget(connection);
    await Promise.all(connections.map((connection) => connection.destroy(closure)));
  }

  private forget(connection: Connection): void {
    this.connections.delete(connection);
    const stack = this.idleByOrigin.get(connection.origin.id);
    if (connection.isIdle) {
      connection.isIdle = false;
      this.idleCount--;
      stack?.splice(stack.indexOf(connection), 1);
    }
    if (stack?.length === 0) this.idleByOrigin.delete(connection.origin.id);
  }
}
