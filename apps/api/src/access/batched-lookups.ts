import { Batcher } from '#runtime';

interface Lookup<Row> {
  key: string;
  onFound: (row: Row | null) => void;
  onFailed: (error: unknown) => void;
}

/** Finds rows in batches, so that any number of keys, known or not, takes one connection. */
export class BatchedLookups<Row> {
  private readonly batcher = new Batcher<Lookup<Row>>({ items: 1000 }, (batch) => this.lookUp(batch));

  constructor(private readonly findAll: (keys: string[]) => Promise<Map<string, Row>>) {}

  /** For rows that are found by the hashes of their secrets. A key is such a hash, in hex. */
  static byHash<Row extends { hash: Buffer }>(
    findAll: (hashes: Buffer[]) => Promise<Row[]>,
  ): BatchedLookups<Row> {
    return new BatchedLookups(async (keys) => {
      const rows = await findAll(keys.map((key) => Buffer.from(key, 'hex')));
      return new Map(rows.map((row) => [row.hash.toString('hex'), row]));
    });
  }

  find(key: string): Promise<Row | null> {
    return new Promise((onFound, onFailed) => this.batcher.add({ key, onFound, onFailed }));
  }

  private async lookUp(batch: Lookup<Row>[]): Promise<void> {
    try {
      const rows = await this.findAll(batch.map(({ key }) => key));
      for (const { key, onFound } of batch) onFound(rows.get(key) ?? null);
    } catch (error) {
      for (const { onFailed } of batch) onFailed(error);
    }
  }
}
