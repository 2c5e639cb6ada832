import { Connection, type TenantUse } from './connection.js';
import type { Dialer } from './dialer.js';
import { senderClosed, type SendFailure } from '../failure.js';
import type { Origin } from '../target.js';

const MAX_IDLE = { inAll: 4096, perTenant: 2048 };
/** A busy connection never idles out, and would otherwise never notice that its host has moved. */
const MAX_CONNECTION_AGE_MS = 5 * 60_000;

/**
 * Keeps a stack of idle connections for each origin. Taking one is a pop, where undici's Pool scans all its
 * clients, and the ones at the bottom idle out when fewer are needed.
 */
export class ConnectionPool {
  private readonly connections = new Set<Connection>();
  private readonly idleByOrigin = new Map<string, Connection[]>();
  /** The one that has been idle longest comes first. */
  private readonly idle = new Set<Connection>();
  private readonly tenants = new Map<string, TenantUse>();
  private closure: SendFailure | undefined;

  constructor(private readonly dialer: Dialer) {}

  get isClosed(): boolean {
    return this.closure !== undefined;
  }

  get size(): { connections: number; origins: number } {
    return { connections: this.connections.size, origins: this.idleByOrigin.size };
  }

  useOf(tenant: string): TenantUse {
    let use = this.tenants.get(tenant);
    if (!use) this.tenants.set(tenant, (use = { tenant, idleConnections: 0, longHeads: 0 }));
    return use;
  }

  /** The connection that was used last, or a new one. */
  take(origin: Origin, user: TenantUse): Connection {
    const connection = this.idleByOrigin.get(origin.id)?.pop();
    if (!connection) return this.open(origin, user);
    this.stopIdling(connection);
    connection.user = user;
    return connection;
  }

  /** @throws SendFailure once the pool is closed. */
  open(origin: Origin, user: TenantUse): Connection {
    if (this.closure) throw this.closure;
    const connection = new Connection(origin, user, this.dialer, () => {
      if (this.idle.has(connection)) this.discard(connection);
    });
    this.connections.add(connection);
    return connection;
  }

  release(connection: Connection): void {
    const isOld = performance.now() - connection.openedAt > MAX_CONNECTION_AGE_MS;
    if (isOld || !connection.isOpen || connection.user.idleConnections >= MAX_IDLE.perTenant) {
      this.discard(connection);
      return;
    }
    const oldest = this.idle.size >= MAX_IDLE.inAll && this.idle.values().next().value;
    if (oldest) this.discard(oldest);
    connection.isReused = true;
    connection.listener = undefined;
    connection.user.idleConnections++;
    this.idle.add(connection);
    const stack = this.idleByOrigin.get(connection.origin.id);
    if (stack) stack.push(connection);
    else this.idleByOrigin.set(connection.origin.id, [connection]);
  }

  discard(connection: Connection): void {
    this.forget(connection);
    void connection.destroy();
  }

  async close(): Promise<void> {
    const closure = (this.closure ??= senderClosed());
    const connections = [...this.connections];
    for (const connection of connections) this.forget(connection);
    await Promise.all(connections.map((connection) => connection.destroy(closure)));
  }

  /** Tells whether it was idle. */
  private stopIdling(connection: Connection): boolean {
    const wasIdle = this.idle.delete(connection);
    if (wasIdle) connection.user.idleConnections--;
    return wasIdle;
  }

  private forget(connection: Connection): void {
    this.connections.delete(connection);
    const stack = this.idleByOrigin.get(connection.origin.id);
    if (this.stopIdling(connection)) stack?.splice(stack.indexOf(connection), 1);
    if (stack?.length === 0) this.idleByOrigin.delete(connection.origin.id);
  }
}
