/** Such as `1 event` or `12,000 events`. */
export function counted(count: number, noun: string): string {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
}

/** To the second, and still a time that `--since` takes. */
export function shortTime(time: string | null | undefined): string | undefined {
  return time?.replace(/\.\d+Z$/, 'Z');
}

export function oneLine(text: string): string {
  return text.replace(/[\t\r\n]+/g, ' ');
}

export function indented(text: string): string {
  return text.replace(/(?<=^|\n)(?=[^\n])/g, '  ');
}

/** Joins the texts that are not empty, with a blank line between them. */
export function paragraphs(...texts: (string | false | null)[]): string {
  return texts.filter(Boolean).join('\n\n');
}

/** Text under a heading, or nothing if there is no text. */
export function section(heading: string, text: string | null): string | null {
  return text ? `${heading}\n${indented(text.replaceAll('\r\n', '\n'))}` : null;
}

/** The API's messages start in lower case and have no full stop. One may start with a field's name. */
export function sentence(text: string): string {
  const capitalised = text.replace(/^(?=(the|there|this|an?|it|no|too|only) )./, (first) =>
    first.toUpperCase(),
  );
  return /[.?…]$/.test(capitalised) ? capitalised : `${capitalised}.`;
}

export function shellQuoted(word: string): string {
  return `'${word.replaceAll("'", `'\\''`)}'`;
}

// Control characters but for tab and line feed, and those that reorder text on the screen.
const ACTS_ON_A_TERMINAL = /(?![\t\n])[\p{Cc}\p{Bidi_Control}]/gu;

/** Escapes what a terminal would obey, so that text from the network is only ever shown. */
export function printable(text: string): string {
  return text.replace(ACTS_ON_A_TERMINAL, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
}
