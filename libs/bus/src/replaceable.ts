interface Client {
  connect(): Promise<void>;
  disconnect(): Promise<void>;
}

/**
 * A kafkajs client that connects on first use and is replaced after any failure. A client that has met a deleted topic
 * or a lost broker can keep failing long after the cluster has recovered.
 */
export class Replaceable<Kind extends Client> {
  private current: { client: Kind; connected: Promise<void> } | undefined;

  constructor(private readonly create: () => Kind) {}

  async use<Result>(work: (client: Kind) => Promise<Result>): Promise<Result> {
    const used = (this.current ??= this.connect());
    try {
      await used.connected;
      return await work(used.client);
    } catch (error) {
      if (this.current === used) this.current = undefined;
      // Each user that fails disconnects again, since a call in progress can reopen the sockets.
      void used.client.disconnect().catch(() => undefined);
      throw error;
    }
  }

  async close(): Promise<void> {
    const closing = this.current;
    this.current = undefined;
    await closing?.client.disconnect();
  }

  private connect(): { client: Kind; connected: Promise<void> } {
    const client = this.create();
    return { client, connected: client.connect() };
  }
}
