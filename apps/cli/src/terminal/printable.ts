// Control characters but for tab and line feed, and those that reorder text on the screen.
const ACTS_ON_A_TERMINAL = /(?![\t\n])[\p{Cc}\p{Bidi_Control}]/gu;

/** Escapes what a terminal would obey, so that text from the network is only ever shown. */
export function printable(text: string): string {
  return text.replace(ACTS_ON_A_TERMINAL, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
}
