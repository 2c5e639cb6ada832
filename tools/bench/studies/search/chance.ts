export function oneOf<Item>(items: readonly Item[]): Item {
  const item = items[Math.floor(Math.random() * items.length)];
  if (item === undefined) throw new Error('There is nothing to choose from. Seed more with --events.');
  return item;
}

export function happens(probability: number): boolean {
  return Math.random() < probability;
}

/** At least `least` of them, with each count as likely as the next. */
export function someOf<Item>(items: readonly Item[], least: number): Item[] {
  const left = [...items];
  const count = least + Math.floor(Math.random() * (items.length - least + 1));
  while (left.length > count) left.splice(Math.floor(Math.random() * left.length), 1);
  return left;
}
