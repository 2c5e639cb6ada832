import { createHash } from 'node:crypto';

/** Each choice depends only on the seed and its own name, so timing can't change any other. */
export class Dice {
  constructor(private readonly seed: string) {}

  for(name: string | number): Dice {
    return new Dice(`${this.seed}/${name}`);
  }

  /** A whole number from 0 up to, but not including, `limit`. */
  below(name: string | number, limit: number): number {
    return createHash('sha256').update(`${this.seed}/${name}`).digest().readUInt32BE() % limit;
  }

  pick<Item>(name: string, items: readonly Item[]): Item {
    const item = items[this.below(name, items.length)];
    if (item === undefined) throw new Error(`There is no ${name} to choose.`);
    return item;
  }

  shuffle<Item>(items: readonly Item[]): Item[] {
    return items
      .map((item, index) => ({ item, place: this.below(index, 2 ** 32) }))
      .sort((a, b) => a.place - b.place)
      .map(({ item }) => item);
  }
}
