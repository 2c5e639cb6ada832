/** An HTTP status, or a class of them such as `5xx`. */
export type StatusTerm = number | `${number}xx`;

export function statusesOf(term: StatusTerm): number[] {
  if (typeof term === 'number') return [term];
  return Array.from({ length: 100 }, (_, offset) => 100 * parseInt(term) + offset);
}
