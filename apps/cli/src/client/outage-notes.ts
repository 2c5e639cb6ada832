import type { OutageOptions } from '#sdk';
import { sentence } from '../terminal/words.js';

/** Tells the user when Hookline goes away and comes back. */
export function outageNotes(tell: (text: string) => void): OutageOptions {
  return {
    onOutage: ({ message }) => tell(`${sentence(message)} Waiting for it…`),
    onRecovery: () => tell('Hookline is back.'),
  };
}
