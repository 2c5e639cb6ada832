import type { Dice } from '../dice.js';
import { CRASHES } from './crashes.js';
import type { Fault } from './fault.js';
import { KAFKA_FAULTS } from './kafka.js';
import { OPERATIONS } from './operations.js';
import { POSTGRES_FAULTS } from './postgres.js';
import { SOURCE_LOG_FAULTS } from './source-log.js';

export const FAULTS: Fault[] = [
  ...CRASHES,
  ...OPERATIONS,
  ...POSTGRES_FAULTS,
  ...KAFKA_FAULTS,
  ...SOURCE_LOG_FAULTS,
];

/** Shuffles the kinds in rounds, so every kind occurs before any occurs again. */
export function dealFaults(kinds: string[], count: number, dice: Dice): Fault[] {
  const deck = FAULTS.filter(({ kind }) => kinds.includes(kind));
  const decks = Array.from({ length: Math.ceil(count / deck.length) }, (_, round) =>
    dice.for(round).shuffle(deck),
  );
  return decks.flat().slice(0, count);
}
