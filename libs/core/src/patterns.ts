// The one pattern language, for event types and topics: `*` stands for any run of characters, and all else is text.
import { name } from './event/fields.js';
import { isOwnType } from './event/own-events.js';

const ONLY_WILDCARD = 'but the only wildcard is *, which stands for any run of characters';

/** What a writer may have meant by a pattern, which as plain text would match nothing. The first that fits is told. */
const LOOKALIKES: [sign: RegExp, doubt: string][] = [
  [/^["'`]|["'`]$/, 'has quotes, which would be part of the name'],
  [/^[!-]/, 'looks like an exclusion, which a pattern cannot be'],
  [/^\^|\$$|^\/.*\/$|^\.\*|\.\.\*|\.\+|[\\()]/, `looks like a regular expression, ${ONLY_WILDCARD}`],
  [
    /[?[\]{}]|(^|[./:])[#>+%]($|[./:])|^%|%$|\*\*.|\.[<:]|\.$/,
    `looks like another kind of pattern, ${ONLY_WILDCARD}`,
  ],
  [/[ ,;|&]/, 'is probably two types; give each by itself'],
];

/** Such as "Order Completed", which is how some producers name their events. */
const PLAIN_WORDS = /^[A-Za-z][a-z]*( [A-Za-z][a-z]*)+$/;

/** Why a pattern probably does not mean what it says, if so. A real type can still have such a name. */
export function doubtAboutPattern(pattern: string): string | undefined {
  const doubt = LOOKALIKES.find(([sign]) => sign.test(pattern))?.[1];
  return doubt && `has ${JSON.stringify(pattern)}, which ${doubt}`;
}

/** For where there is no catalogue to ask, such as hookline.yaml. */
export const typePattern = name.superRefine((pattern, context) => {
  const doubt = PLAIN_WORDS.test(pattern) ? undefined : doubtAboutPattern(pattern);
  if (doubt) context.addIssue(`${doubt}. If a type has this name, write * for each unusual character`);
});

/** Hookline's own types have to be asked for by name, so that `*` and `*.failing` bring only the application's. */
export function reachesOwnTypes(pattern: string): boolean {
  return pattern.startsWith('hookline');
}

export function matchesType(pattern: string, type: string): boolean {
  return fitsPattern(pattern, type) && (!isOwnType(type) || reachesOwnTypes(pattern));
}

/** Each piece between two stars is matched at its earliest place, so the text is scanned only once. */
export function fitsPattern(pattern: string, text: string): boolean {
  let star = pattern.indexOf('*');
  if (star < 0) return pattern === text;
  if (!text.startsWith(pattern.slice(0, star))) return false;

  let used = star;
  for (let next = pattern.indexOf('*', star + 1); next >= 0; next = pattern.indexOf('*', star + 1)) {
    const piece = pattern.slice(star + 1, next);
    const at = text.indexOf(piece, used);
    if (at < 0) return false;
    used = at + piece.length;
    star = next;
  }
  const end = pattern.slice(star + 1);
  return used + end.length <= text.length && text.endsWith(end);
}
