import { isSame, type Versions } from '../../api/edits.js';

export type Header = [name: string, value: string];

export function headersOf(list: Header[]): Record<string, string> {
  const given = list
    .filter((parts) => parts.some(Boolean))
    .map(([name, value]): Header => [name.trim(), value]);
  const headers = Object.fromEntries(given);
  if (Object.keys(headers).length < given.length) throw new Error('Two headers have the same name.');
  return headers;
}

/** Two people can each add, replace and remove headers, as long as they are not the same ones. */
export function mergeHeaders({ opened, mine, theirs }: Versions<Header[]>): Header[] | undefined {
  const nameOf = ([name]: Header): string => name.trim().toLowerCase();
  const changedIn = (list: Header[]): string[] =>
    [...opened, ...list]
      .filter((header) => ![opened, list].every((side) => side.some((other) => isSame(other, header))))
      .map(nameOf);
  const changedByMe = changedIn(mine);
  const changedByThem = changedIn(theirs);
  const isRemovedByBoth = (name: string): boolean => ![...mine, ...theirs].map(nameOf).includes(name);
  if (changedByMe.some((name) => changedByThem.includes(name) && !isRemovedByBoth(name))) return undefined;
  const isMine = (header: Header): boolean => changedByMe.includes(nameOf(header));
  return [...theirs.filter((header) => !isMine(header)), ...mine.filter(isMine)];
}
