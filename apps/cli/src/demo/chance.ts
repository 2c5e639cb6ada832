import { randomBytes, randomInt } from 'node:crypto';

export function oneOf<Item>(items: readonly Item[]): Item {
  return items[randomInt(items.length)] as Item;
}

/** Each item's chance is in proportion to its weight. */
export function weighted<Item extends { weight: number }>(items: readonly Item[]): Item {
  return oneOf(items.flatMap((item) => Array<Item>(item.weight).fill(item)));
}

export function sometimes(probability: number): boolean {
  return Math.random() < probability;
}

/** Mostly near `usual`, with a long tail, as latencies and prices are. */
export function around(usual: number): number {
  return Math.round(usual * (0.6 - 0.5 * Math.log(1 - Math.random())));
}

export function newId(prefix: string): string {
  return `${prefix}_${randomBytes(8).toString('hex')}`;
}
