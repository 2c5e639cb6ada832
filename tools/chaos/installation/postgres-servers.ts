import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { startPostgres, type LocalPostgres, type LocalStandby } from '#local-stack';

/** The primary Postgres, and the standby that takes its place in a failover. */
export class PostgresServers {
  /** Oldest first, so the primary is the first. */
  private readonly running: { server: LocalPostgres; directory: string }[] = [];
  private started = 0;

  constructor(private readonly directory: string) {}

  get primary(): LocalPostgres {
    const [first] = this.running;
    if (!first) throw new Error('No Postgres has been started.');
    return first.server;
  }

  startPrimary(): Promise<LocalPostgres> {
    return this.add((directory) => startPostgres({ directory }));
  }

  startStandby(): Promise<LocalStandby> {
    return this.add((directory) => this.primary.startStandby(directory));
  }

  /** Stops the primary and deletes its data. The standby is the primary from then on. */
  async discardPrimary(): Promise<void> {
    const first = this.running.shift();
    await first?.server.stop();
    if (first) await rm(first.directory, { recursive: true });
  }

  async close(): Promise<void> {
    while (this.running.length > 0) await this.discardPrimary();
  }

  private async add<Server extends LocalPostgres>(
    start: (directory: string) => Promise<Server>,
  ): Promise<Server> {
    const directory = join(this.directory, `postgres-${this.started++}`);
    const server = await start(directory);
    this.running.push({ server, directory });
    return server;
  }
}
