import { Batcher } from '#runtime';

interface Lookup<Row> {
  hash: Buffer;
  onFound: (row: Row | null) => void;
  onFailed: (error: unknown) => void;
}

/** Finds rows by the hashes of their secrets in batches, so that any number of secrets, valid or not, takes one connection. */
export class HashLookups<Row extends { hash: Buffer }> {
  private readonly batcher = new Batcher<Lookup<Row>>({ items: 1000 }, (batch) => this.lookUp(batch));

  constructor(private readonly findAll: (hashes: Buffer[]) => Promise<Row[]>) {}

  find(hash: Buffer): Promise<Row | null> {
    return new Promise((onFound, onFailed) => this.batcher.add({ hash, onFound, onFailed }));
  }

  private async lookUp(batch: Lookup<Row>[]): Promise<void> {
    try {
      const rows = await this.findAll(batch.map(({ hash }) => hash));
      const byHash = new Map(rows.map((row) => [row.hash.toString('hex'), row]));
      for (const { hash, onFound } of batch) onFound(byHash.get(hash.toString('hex')) ?? null);
    } catch (error) {
      for (const { onFailed } of batch) onFailed(error);
    }
  }
}
